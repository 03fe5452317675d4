"""Compiles the regular expressions that users and models write. Match them with a `timeout`."""

import re
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING

from everdict.errors import Invalid

if TYPE_CHECKING:
    import regex

MAX_EXPANDED = 500_000

_REPEAT = re.compile(r"([)\s]?)(?:\{([\d\s]+)|\+)")


@lru_cache(maxsize=256)
def compiled(pattern: str, field: str = "") -> "regex.Pattern[str]":
    import regex

    try:
        if _expanded(pattern) > MAX_EXPANDED:
            raise Invalid(f'"{pattern[:80]}" repeats too much. Lower its counts, or use * for them.', field)
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise Invalid(f'"{pattern[:80]}" is not a regular expression: {error}.', field) from None


def _expanded(pattern: str) -> int:
    """A bound on the compiled size. Each required repeat is a copy: `(a{1000}){1000}` takes 250 MB."""
    repeats = [(group, int("".join(count.split()) or 1) + 1) for group, count in _REPEAT.findall(pattern)]
    return (len(pattern) + sum(n for group, n in repeats if not group)) * prod(
        n for group, n in repeats if group
    )
