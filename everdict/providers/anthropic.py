"""Anthropic's messages format."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from everdict.outbound.responses import Response
from everdict.providers.chat import Message, Stop, Tool, ToolCall
from everdict.providers.tokens import read_usage
from everdict.spend.usage import Usage

BASE_URL = "https://api.anthropic.com"
VERSION = "2023-06-01"
MAX_TOKENS = 8192

_STOPS: dict[str | None, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class _Reply(Struct):
    content: list[dict[str, Any]]
    stop_reason: str | None = None
    usage: Any = None


def path(base: str) -> str:
    return base.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"


def headers(api_key: str | None) -> dict[str, str]:
    return {"anthropic-version": VERSION} | ({"x-api-key": api_key} if api_key else {})


def request(messages: Sequence[Message], system: str, tools: Sequence[Tool]) -> dict[str, Any]:
    body: dict[str, Any] = {"max_tokens": MAX_TOKENS, "messages": _turns(messages)}
    if system:
        body["system"] = system
    if tools:
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in tools
        ]
    return body


def read(response: Response) -> tuple[Message, Stop, Usage | None]:
    reply: _Reply = response.json(_Reply)
    if reply.stop_reason == "schema_enforcement_failed":
        # Its content must not be used, but its tokens are still charged.
        return Message("assistant"), "cut_off", read_usage(reply.usage)
    blocks = msgspec.convert(reply.content, list[_Block])
    message = Message(
        "assistant",
        "".join(block.text for block in blocks if block.type == "text"),
        [ToolCall(block.id, block.name, block.input) for block in blocks if block.type == "tool_use"],
        thinking=[block for block in reply.content if block["type"] in ("thinking", "redacted_thinking")],
    )
    return message, _STOPS.get(reply.stop_reason, "done"), read_usage(reply.usage)


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The results of parallel tool calls must share one user turn, and no turn may be empty."""
    turns: list[dict[str, Any]] = []
    for message in messages:
        role = "assistant" if message.role == "assistant" else "user"
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += _blocks(message)
        elif blocks := _blocks(message):
            turns.append({"role": role, "content": blocks})
    for turn in turns:
        if len(turn["content"]) == 1 and turn["content"][0]["type"] == "text":
            turn["content"] = turn["content"][0]["text"]
    return turns


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.tool_call_id, "content": message.text}
        return [{**result, "is_error": message.is_error}]
    blocks = list(message.thinking)
    if message.text.strip():
        blocks.append({"type": "text", "text": message.text})
    for call in message.tool_calls:
        given = call.arguments if isinstance(call.arguments, dict) else {}
        blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": given})
    return blocks
