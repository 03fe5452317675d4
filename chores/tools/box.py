"""The tools that an agent has, and the one way to call them."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from chores.tools.clock import GET_CURRENT_TIME
from chores.tools.files import LIST, READ, WRITE
from chores.tools.finding import GLOB, SEARCH
from chores.tools.shell import SHELL
from chores.tools.tool import MAX_OUTPUT, Reach, Tool
from chores.tools.web import WEB_FETCH
from everdict import specs
from everdict.errors import Invalid, NotFound, Refusal, suggestion
from everdict.providers.chat import Message, ToolCall

Tools = Mapping[str, Tool[Any]]

BUILT_IN: tuple[Tool[Any], ...] = (LIST, READ, GLOB, SEARCH, WRITE, WEB_FETCH, GET_CURRENT_TIME, SHELL)


def tools_within(reach: Reach) -> dict[str, Tool[Any]]:
    return {tool.name: tool for tool in BUILT_IN if tool.offered(reach)}


def understand(call: ToolCall, tools: Tools) -> tuple[Tool[Any], specs.Spec]:
    """The tool that a call names, and its checked parameters."""
    if call.name not in tools:
        raise NotFound(f'There is no tool "{call.name[:100]}". {suggestion(call.name[:100], tools)}')
    if isinstance(call.arguments, str):
        raise Invalid("The arguments are not a JSON object. Send them again.")
    return tools[call.name], specs.parse(tools[call.name].parameters, call.arguments)


async def use(call: ToolCall, tools: Tools, reach: Reach) -> Message:
    """The call's whole result. Scrub it of secrets before `clipped` can cut one in half."""
    try:
        tool, parameters = understand(call, tools)
        return result(call, await tool.run(parameters, reach))
    except Refusal as refusal:
        return result(call, str(refusal), is_error=True)


def result(call: ToolCall, text: str, *, is_error: bool = False) -> Message:
    storable = text.replace("\0", "\ufffd").encode(errors="replace").decode()
    return Message(
        "tool", storable if storable.strip() else "[Empty.]", tool_call_id=call.id, is_error=is_error
    )


def clipped(message: Message, limit: int = MAX_OUTPUT) -> Message:
    """Cuts a tool's result, and says where. Other messages stay whole."""
    text = message.text
    if message.role != "tool" or len(text) <= limit:
        return message
    lines = text.count("\n", 0, limit)
    note = f"[Cut after {lines:,} lines, {limit:,} of {len(text):,} characters.]"
    return replace(message, text=f"{text[:limit]}\n{note}")
