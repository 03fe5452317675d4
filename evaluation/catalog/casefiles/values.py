"""Reads each part of a case from a JSON value, or from the text that a cell holds in its place."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

import msgspec

from evaluation.catalog.casefiles.table import MAX_CELL_CHARACTERS
from evaluation.trial import GraderSpec
from everdict import specs
from everdict.errors import Invalid
from everdict.specs import Bare, documents

MAX_ID_CHARACTERS = 200


def _spelled(scalar: Bare) -> msgspec.Raw:
    return msgspec.Raw(scalar.lower() if isinstance(scalar.value, bool) else str(scalar))


_encode = msgspec.json.Encoder(enc_hook=_spelled).encode


def text(value: Any) -> str:
    """Text as it is, a number as it was spelled, and a list or mapping as JSON."""
    if isinstance(value, str):
        written: str = specs.plain(str(value))
    else:
        specs.plain(value)
        written = msgspec.json.format(_encode(value), indent=0).decode()
    if len(written) > MAX_CELL_CHARACTERS:
        raise Invalid(f"is longer than {MAX_CELL_CHARACTERS:,} characters. Shorten it.")
    return written


def _id(value: Any) -> str:
    name = text(value).strip()
    if len(name) > MAX_ID_CHARACTERS or isinstance(value, list | dict):
        raise Invalid(f"must be text of at most {MAX_ID_CHARACTERS} characters.")
    return name


def _tags(value: Any) -> list[str]:
    if isinstance(value, str):
        value = _structure(value) if value.lstrip().startswith("[") else re.split(r"[,;\n]", value)
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise Invalid("must be a list of words, or words separated by commas.")
    return list(dict.fromkeys(tag for item in items if item is not None and (tag := text(item).strip())))


def _graders(value: Any) -> list[GraderSpec]:
    if isinstance(value, str):
        value = _structure(value) if re.search(r"[:\[]", value) else _tags(value)
    items = value if isinstance(value, list) else [value]
    return specs.parse(list[GraderSpec], [{"id": item} if isinstance(item, str) else item for item in items])


def _timeout(value: Any) -> float | None:
    if isinstance(value, str) and not (value := value.strip()):
        return None
    return specs.parse(specs.Seconds, value)


def _files(value: Any) -> dict[str, str]:
    files = (_structure(value) or {}) if isinstance(value, str) else value
    if not isinstance(files, dict):
        raise Invalid('must map file names to their text, as in {"notes.txt": "…"}.')
    for name in files:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts:
            raise Invalid(
                f'"{name[:80]}" is not inside the trial\'s folder. Use a relative name without "..".'
            )
    return {text(name): "" if content is None else text(content) for name, content in files.items()}


def _structure(cell: str) -> Any:
    try:
        return documents.load(cell)
    except Invalid as refusal:
        raise Invalid(f"is not JSON or YAML: {refusal.message}") from None


def _remembering(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Most rows repeat the same few tags, graders and time-outs, so each is checked and held once."""
    results: dict[bytes, Any] = {}

    def remembered(value: Any) -> Any:
        specs.plain(value)
        if (key := _encode(value)) not in results:
            results[key] = read(value)
        return results[key]

    return remembered


def readers() -> dict[str, Callable[[Any], Any]]:
    """The reader of each part, for one dataset."""
    repeating = {"tags": _tags, "graders": _graders, "timeout": _timeout}
    remembering = {part: _remembering(read) for part, read in repeating.items()}
    return {"id": _id, "task": text, "expected": text, "files": _files, **remembering}
