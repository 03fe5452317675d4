"""Users' regular expressions, matched under a time limit."""

import asyncio
import re
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

import msgspec

from everdict.errors import Invalid

if TYPE_CHECKING:
    import regex

MAX_SECONDS = 2.0
MAX_UNROLLED = 20_000
# The longest that a match may hold up the event loop before it moves to a thread.
INLINE_SECONDS = 0.02

Pattern = Annotated[str, msgspec.Meta(min_length=1, max_length=10_000)]

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*+\]|\{0*(\d{1,9})\d*(?:,\d*)?\}|.")


@lru_cache(maxsize=1024)
def compiled(pattern: str, field: str = "") -> "regex.Pattern[str]":
    import regex

    if len(pattern) > MAX_UNROLLED or _unrolled_size(pattern) > MAX_UNROLLED:
        raise Invalid(f'"{pattern[:80]}" unrolls to over {MAX_UNROLLED:,} parts. Repeat less.', field)
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise Invalid(f'"{pattern[:80]}" is not a regular expression: {error}.', field) from None


def _unrolled_size(pattern: str) -> int:
    """Compiling copies what must repeat, with no time limit: `(a{9999}){9999}` would take gigabytes."""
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


def last_match(pattern: str, text: str) -> str | None:
    """The first group of the last match, or all of that match if the pattern has no group."""
    try:
        return _last_match(pattern, text, MAX_SECONDS, threaded=True)
    except (TimeoutError, MemoryError):
        raise Invalid(f'"{pattern[:80]}" took over {MAX_SECONDS:g} s to match. Simplify it.') from None


async def find_last(pattern: str, text: str) -> str | None:
    """`last_match` for the event loop."""
    try:
        return _last_match(pattern, text, INLINE_SECONDS, threaded=False)
    except TimeoutError:
        return await asyncio.to_thread(last_match, pattern, text)


def _last_match(pattern: str, text: str, timeout: float, *, threaded: bool) -> str | None:
    last = None
    for match in compiled(pattern).finditer(text, timeout=timeout, concurrent=threaded):
        # `(.*)` also matches the nothing that follows its real match.
        if last is None or match.end() > match.start():
            last = match
    if last is None:
        return None
    return next((group for group in last.groups() if group is not None), "") if last.re.groups else last[0]
