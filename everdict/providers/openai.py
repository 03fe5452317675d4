"""OpenAI's chat completions format, which most other servers speak too."""

import uuid
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from everdict.outbound.responses import Response
from everdict.providers.chat import Message, Stop, Tool, ToolCall
from everdict.providers.tokens import read_usage
from everdict.spend.usage import Usage

BASE_URL = "https://api.openai.com/v1"

_STOPS: dict[str | None, Stop] = {"length": "cut_off", "content_filter": "refused"}


class _Function(Struct):
    name: str
    arguments: dict[str, Any] | str | None = None


class _Call(Struct):
    function: _Function
    id: str | None = None
    extra_content: Any = None


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    reasoning_content: Any = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: Any = None


def path(base: str) -> str:
    return base.removesuffix("/chat/completions") + "/chat/completions"


def headers(api_key: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {api_key}"} if api_key else {}


def request(messages: Sequence[Message], system: str, tools: Sequence[Tool]) -> dict[str, Any]:
    opening = [{"role": "system", "content": system}] if system else []
    body: dict[str, Any] = {"messages": opening + [_written(message) for message in messages]}
    if tools:
        body["tools"] = [{"type": "function", "function": msgspec.structs.asdict(tool)} for tool in tools]
    return body


def read(response: Response) -> tuple[Message, Stop, Usage | None]:
    completion: _Completion = response.json(_Completion)
    choice = completion.choices[0]
    if choice.finish_reason == "error":
        raise ValueError("the model broke off with an error")
    said = choice.message
    text = "".join(part.text for part in said.content) if isinstance(said.content, list) else said.content
    calls = [
        ToolCall(
            call.id or f"call_{uuid.uuid4().hex}", call.function.name, arguments(call.function.arguments)
        )
        for call in said.tool_calls or ()
    ]
    stop = "refused" if said.refusal else _STOPS.get(choice.finish_reason, "done")
    message = Message("assistant", text or said.refusal or "", calls, thinking=_thinking(said))
    return message, stop, read_usage(completion.usage)


def arguments(written: dict[str, Any] | str | None) -> dict[str, Any] | str:
    if not written or isinstance(written, dict):
        return written or {}
    try:
        return msgspec.json.decode(written, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return written


def _thinking(said: _Message) -> list[dict[str, Any]]:
    """DeepSeek refuses a tool's result without its reasoning, and Gemini without its call's signature."""
    kept = [
        {"call": index, "extra_content": call.extra_content}
        for index, call in enumerate(said.tool_calls or ())
        if call.extra_content
    ]
    if said.tool_calls and said.reasoning_content is not None:
        kept.append({"reasoning_content": said.reasoning_content})
    return kept


def _written(message: Message) -> dict[str, Any]:
    written: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        written["tool_call_id"] = message.tool_call_id
    elif message.tool_calls:
        written["content"] = message.text or None
        written["tool_calls"] = [_written_call(call) for call in message.tool_calls]
        for kept in message.thinking:
            if "extra_content" in kept:
                written["tool_calls"][kept["call"]]["extra_content"] = kept["extra_content"]
            elif "reasoning_content" in kept:
                written |= kept
    return written


def _written_call(call: ToolCall) -> dict[str, Any]:
    # Several servers parse past arguments again, and would refuse the whole conversation over broken ones.
    text = msgspec.json.encode(call.arguments).decode() if isinstance(call.arguments, dict) else "{}"
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": text}}
