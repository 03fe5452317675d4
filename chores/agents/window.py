"""Chooses what a model sees of a long thread. Every call in it keeps its result, as providers demand."""

from collections.abc import Iterable, Sequence

import msgspec
from msgspec.structs import replace

from chores.agents.turn import open_calls
from chores.tools.box import clipped, result
from everdict.providers.chat import Message

ABANDONED = "The turn ended before this call had a result."
OMITTED = "[This result was dropped to save room.]"

# Real text has about four. Erring low keeps code and other scripts inside the context too.
_BYTES_PER_TOKEN = 3
_SHORTEST_CLIP = 200

Turn = Sequence[Message]


def tokens(value: object) -> int:
    return len(msgspec.json.encode(value)) // _BYTES_PER_TOKEN + 1


def window(earlier: Iterable[Turn], current: Turn, *, room: int, memory: int) -> list[Message]:
    """Up to `room` tokens, of which up to `memory` go to the `earlier` turns, given newest first.

    The request that opens the current turn is never cut, even if it alone is too long.
    """
    kept = [_fitted(current, room)]
    left = min(memory, room - _size(kept[0]))
    for turn in earlier:
        whole = [*turn, *(result(call, ABANDONED, is_error=True) for call in open_calls(turn))]
        # Signed thinking is needed only within its own turn, and another model would reject it.
        whole = [replace(message, thinking=[]) for message in whole]
        shown = whole if _size(whole) <= left else [_without_result(message) for message in whole]
        if (left := left - _size(shown)) < 0:
            break
        kept.append(shown)
    return [message for turn in reversed(kept) for message in turn]


def _fitted(turn: Turn, room: int) -> list[Message]:
    """Gives up, in this order: old results, old replies, and the ends of the latest results."""
    replies = [index for index, message in enumerate(turn) if message.role == "assistant"]
    if not replies:
        return list(turn)
    request, old, latest = turn[: replies[0]], list(turn[replies[0] : replies[-1]]), turn[replies[-1] :]
    excess = _size(turn) - room
    for index, message in enumerate(old):
        if excess > 0:
            old[index] = _without_result(message)
            excess -= tokens(message) - tokens(old[index])
    while old and (excess > 0 or old[0].role == "tool"):
        excess -= tokens(old.pop(0))
    limit = max(len(message.text) for message in latest)
    shown = list(latest)
    while _size(latest) - _size(shown) < excess and (limit := limit * 3 // 4) >= _SHORTEST_CLIP:
        shown = [clipped(message, limit) for message in latest]
    return [*request, *old, *shown]


def _without_result(message: Message) -> Message:
    return replace(message, text=OMITTED) if message.role == "tool" and len(message.text) > 200 else message


def _size(messages: Turn) -> int:
    return sum(map(tokens, messages))
