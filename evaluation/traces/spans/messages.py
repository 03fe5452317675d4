"""Reads the many shapes in which instruments record a conversation. What is not understood stays JSON."""

from typing import Any

import msgspec

from evaluation.harnesses.body import as_text

Turn = dict[str, Any]
"""`role` and `content`, and `tool_calls` if there are any."""

_ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "function": "tool"}
_CALLS = ("tool_call", "tool_use", "function_call")
_RESULTS = ("tool_call_response", "tool_result")
_MEDIA = ("image", "image_url", "input_image", "input_audio", "blob")


def decoded(value: Any) -> Any:
    """Attributes can only be text, so structures arrive as JSON."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return msgspec.json.decode(value)
        except (ValueError, RecursionError):
            return value
    return value


def conversation(value: Any) -> list[Turn]:
    """The turns in a request, a reply or a list of messages. Empty if `value` is anything else."""
    match decoded(value):
        case {"messages": list(messages), "system": system} if system:
            return conversation([{"role": "system", "content": system}, *messages])
        case {"messages": [list(messages)]} | {"messages": list(messages)} | {"choices": list(messages)}:
            return conversation(messages)
        case {"role": str()} as message:
            return conversation([message])
        case list(messages):
            turns = [_turn(message) for message in messages]
            return [turn for turn in turns if turn] if all(turns) else []
    return []


def unflattened(attributes: dict[str, Any], prefixes: tuple[str, ...]) -> list[Any]:
    """The list that keys such as `llm.input_messages.0.message.role` spell out."""
    tree: dict[str, Any] = {}
    for key in [key for key in attributes if key.startswith(prefixes)]:
        prefix = next(prefix for prefix in prefixes if key.startswith(prefix))
        *path, leaf = key.removeprefix(prefix).split(".", 8)
        branch = tree
        for step in path:
            if not isinstance(branch.get(step), dict):
                branch[step] = {}
            branch = branch[step]
        branch[leaf] = attributes[key]
    listed = _with_lists(tree)
    return listed if isinstance(listed, list) else []


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=lambda key: (len(key), key))]
    return {key: _with_lists(value) for key, value in tree.items()}


def _turn(message: Any) -> Turn | None:
    match message:
        case {"message": dict(inner)} if "role" not in message:
            return _turn(inner)
        case {"role": str(role)} | {"type": ("human" | "ai" | "system" | "tool") as role}:
            pass
        case _:
            return None
    content = next((message[key] for key in ("content", "contents", "parts") if message.get(key)), None)
    calls = message.get("tool_calls")
    if content is None and not calls and message.keys().isdisjoint(("content", "parts")) and len(message) > 2:
        return None
    texts, calls = [], [_call(call) for call in calls] if isinstance(calls, list) else []
    for part in content if isinstance(content, list) else [content] if content else []:
        kind = part.get("type") if isinstance(part, dict) else None
        if kind in _CALLS:
            calls.append(_call(part))
        else:
            texts.append(_text(part))
            role = "tool" if kind in _RESULTS else role
    turn = {"role": _ROLES.get(role, role), "content": "\n".join(texts)}
    return {**turn, "tool_calls": calls} if calls else turn


def _text(part: Any) -> str:
    match part:
        case {"message_content": dict(inner)}:
            return _text(inner)
        case {"type": "text", "content": str(text)} | {"type": str(), "text": str(text)}:
            return text
        case {"type": "tool_call_response", "response": result} | {"type": "tool_result", "content": result}:
            return as_text(result)
        case {"type": kind} if kind in _MEDIA:
            return f"[{kind}]"
    return as_text(part)


def _call(call: Any) -> dict[str, Any]:
    match call:
        case {"tool_call": dict(inner)} | {"function": dict(inner)}:
            return _call(inner)
        case {"name": str(name)}:
            given = next((call[key] for key in ("arguments", "input", "args") if key in call), None)
            return {"name": name, "arguments": decoded(given)}
    return {"name": "", "arguments": call}
