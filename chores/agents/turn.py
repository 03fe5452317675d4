"""What an agent does next, decided from the stored thread alone. So resuming is only asking again."""

from collections.abc import Container, Sequence

from msgspec import Struct

from everdict.providers.chat import Message, Stop, ToolCall

INTERRUPTED = (
    "This call was interrupted by a restart, and may or may not have taken effect. "
    "Check before you repeat it."
)

_UNFINISHED: dict[Stop, str] = {
    "cut_off": "The model's reply was cut off at its output limit. Raise that in the model's parameters.",
    "refused": "The model refused to answer.",
}


class Entry(Struct, frozen=True):
    """One checkpoint of a turn. Only `seconds` of work count toward its time, so downtime does not."""

    message: Message
    stop: Stop = "done"
    usd: float | None = None
    seconds: float = 0.0


class Limits(Struct, frozen=True):
    steps: int
    seconds: float
    usd: float | None = None


class Ask(Struct, frozen=True):
    """Call the model, for at most `seconds`."""

    seconds: float


class Use(Struct, frozen=True):
    """Call a tool, for at most `seconds`."""

    call: ToolCall
    seconds: float


class Interrupted(Struct, frozen=True):
    """Answer a call with `INTERRUPTED`, without making it."""

    call: ToolCall


class End(Struct, frozen=True):
    text: str
    failed: bool = False


def next_step(
    turn: Sequence[Entry], limits: Limits, *, resumed: bool = False, unsafe: Container[str] = ()
) -> Ask | Use | Interrupted | End:
    """`resumed` marks a worker's first step, and `unsafe` names the tools with side effects.

    Calls are made one at a time, each after the last result is stored. So only the first open call can
    have been under way when an earlier worker died.
    """
    replies = [entry for entry in turn if entry.message.role == "assistant"]
    if replies and replies[-1].stop != "done":
        return End(_UNFINISHED[replies[-1].stop], failed=True)
    if replies and not replies[-1].message.tool_calls:
        return End(replies[-1].message.text)
    calls = open_calls([entry.message for entry in turn])
    if calls and resumed and calls[0].name in unsafe:
        return Interrupted(calls[0])
    if (left := limits.seconds - sum(entry.seconds for entry in turn)) <= 0:
        return timed_out(limits)
    if calls:
        return Use(calls[0], left)
    if len(replies) >= limits.steps:
        return End(f"Stopped at the limit of {limits.steps} model calls. Raise the agent's max_steps.", True)
    if limits.usd is not None and sum(entry.usd or 0 for entry in replies) >= limits.usd:
        return End(f"Stopped at the limit of ${limits.usd:g} for one turn. Raise the agent's max_usd.", True)
    return Ask(left)


def timed_out(limits: Limits) -> End:
    return End(f"Timed out after {limits.seconds:g} s. Raise its timeout if it needs longer.", failed=True)


def open_calls(messages: Sequence[Message]) -> list[ToolCall]:
    """The last reply's calls that have no result. They are counted, since some servers repeat ids."""
    for results, message in enumerate(reversed(messages)):
        if message.role != "tool":
            return message.tool_calls[results:]
    return []
