"""Compiles the regular expressions that users and models write. Match them with a `timeout`."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from everdict.errors import Invalid

if TYPE_CHECKING:
    import regex

MAX_UNROLLED = 50_000

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*+\]|\{0*(\d{1,9})\d*(?:,\d*)?\}|.")


@lru_cache(maxsize=256)
def compiled(pattern: str, field: str = "") -> "regex.Pattern[str]":
    import regex

    try:
        if _unrolled_size(pattern) > MAX_UNROLLED:
            raise Invalid(f'"{pattern[:80]}" repeats too much. Lower its counts, or use * for them.', field)
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise Invalid(f'"{pattern[:80]}" is not a regular expression: {error}.', field) from None


def _unrolled_size(pattern: str) -> int:
    """Compiling copies what must repeat, with no time limit: `(a{1000}){1000}` takes 250 MB."""
    groups, last = [0], 0
    for token in _TOKEN.finditer("".join(pattern.split())):
        if token[0] == "(":
            groups.append(0)
        elif token[1] or token[0] == "+":
            copies = last * int(token[1] or 1)
            groups[-1] += copies
            last += copies
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
