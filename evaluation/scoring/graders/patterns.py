"""Users' regular expressions, matched under a time limit."""

import asyncio
from typing import Annotated

import msgspec

from everdict.errors import Invalid
from everdict.specs.expressions import compiled

MAX_SECONDS = 2.0
# The longest that a match may hold up the event loop before it moves to a thread.
INLINE_SECONDS = 0.02

Pattern = Annotated[str, msgspec.Meta(min_length=1, max_length=10_000)]


def last_match(pattern: str, text: str, *, any_will_do: bool = False) -> str | None:
    """The first group of the last match, or all of that match if the pattern has no group."""
    try:
        return _last_match(pattern, text, MAX_SECONDS, any_will_do, threaded=True)
    except (TimeoutError, MemoryError):
        raise Invalid(f'"{pattern[:80]}" took over {MAX_SECONDS:g} s to match. Simplify it.') from None


async def find_last(pattern: str, text: str, *, any_will_do: bool = False) -> str | None:
    """`last_match` for the event loop."""
    try:
        return _last_match(pattern, text, INLINE_SECONDS, any_will_do, threaded=False)
    except TimeoutError:
        return await asyncio.to_thread(last_match, pattern, text, any_will_do=any_will_do)


def _last_match(pattern: str, text: str, timeout: float, any_will_do: bool, *, threaded: bool) -> str | None:
    last = None
    for match in compiled(pattern).finditer(text, timeout=timeout, concurrent=threaded):
        # `(.*)` also matches the nothing that follows its real match.
        if last is None or match.end() > match.start():
            last = match
        if any_will_do:
            break
    if last is None:
        return None
    return next((group for group in last.groups() if group is not None), "") if last.re.groups else last[0]
