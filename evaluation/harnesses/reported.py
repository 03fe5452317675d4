"""What an agent says about its own work: its tool calls, its conversation and what it cost."""

from typing import TYPE_CHECKING, Any

from evaluation.trial import ToolUse
from everdict.providers.openai import arguments
from everdict.providers.tokens import read_usage
from everdict.spend.usage import Bill, Usage

if TYPE_CHECKING:
    from everdict.providers.client import ModelClient

REPORTED = "reported"


def tool_calls(found: Any) -> list[ToolUse]:
    """Names, or calls in the shape of either provider. Raises `ValueError` for anything else."""
    return [_tool_use(call) for call in _listed(found)]


def transcript(found: Any) -> list[dict[str, Any]]:
    return [turn if isinstance(turn, dict) else {"content": turn} for turn in _listed(found)]


def bill(usage: Any, usd: Any, priced_as: "ModelClient | None" = None) -> Bill:
    """A cost that the agent states outranks one worked out from its tokens."""
    tokens = None if usage is None else read_usage(usage)
    priced = priced_as.bill(tokens) if priced_as else Bill(usage=tokens or Usage())
    if type(usd) in (int, float) and 0 <= usd < 1e9:
        return Bill(priced.model, priced.usage, float(usd), REPORTED)
    return priced


def _listed(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [found] if found else []


def _tool_use(call: Any) -> ToolUse:
    match call:
        case str():
            return ToolUse(call)
        case {"function": dict(function)}:
            return _tool_use(function)
        case {"name": str(name)}:
            given = call.get("arguments", call.get("input", call.get("args")))
            return ToolUse(name, arguments(given) if isinstance(given, str) else given)
    raise ValueError('a tool call has no "name"')
