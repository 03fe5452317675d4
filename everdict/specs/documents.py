"""Reads a JSON or YAML document into values for `specs.parse`."""

import json
from collections.abc import Callable
from typing import Any

from everdict.errors import Invalid
from everdict.specs.scalars import Bare
from everdict.specs.syntax import put

MAX_BRACKETS = 10_000_000


def decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid("is not UTF-8 text. Save the file with the encoding UTF-8.", f"line {line}") from None


def load(text: str) -> Any:
    """JSON is all but a subset of YAML. It is tried first for what is not: tabs and surrogate pairs."""
    check_brackets(text)
    try:
        return json_decoder().decode(text)
    except (ValueError, RecursionError):
        from everdict.specs.yaml_text import load_yaml  # Slow to import, and most commands read no file.

        return load_yaml(text)


def check_brackets(text: str) -> None:
    """Lists and mappings take far more memory than their text, so they are counted first."""
    if text.count("{") + text.count("[") > MAX_BRACKETS:
        raise Invalid(f"opens more than {MAX_BRACKETS:,} brackets and braces. Split it into several files.")


def json_decoder(constant: Callable[[str], object] = float) -> json.JSONDecoder:
    """Keeps the spelling of decimals and refuses repeated keys. `constant` reads NaN and Infinity."""
    return json.JSONDecoder(object_pairs_hook=_unique, parse_float=_decimal, parse_constant=constant)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        put(mapping, key, value)
    return mapping


def _decimal(text: str) -> Bare:
    number = Bare(text)
    number.value = float(text)
    return number
