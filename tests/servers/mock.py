"""A loopback server that plays OpenAI, Anthropic, an HTTP agent or a webhook receiver.

    with Mock(lambda request: "4" if "2+2" in request.text else Raw(503)) as server:
        ...  # base_url: server.url + "/v1", or an agent's url: server.url + "/run"
    server.requests

A script is a reply, a list of replies whose last one repeats, or a function (plain or async) of the
request. A reply is text or a `Say`, which take the format that the path asks for, or else a `Raw`.
"""

import asyncio
import inspect
import json
import socket
import threading
import time
from dataclasses import dataclass, field
from functools import cached_property

from aiohttp import web


@dataclass
class Say:
    text: str = ""
    calls: list[tuple[str, dict]] = field(default_factory=list)  # Tool names and their arguments.
    stop: str = "done"  # Or "cut_off", "refused".
    tokens: tuple[int, int] | None = (80, 20)  # In and out.


@dataclass
class Raw:
    status: int = 200
    body: object = ""  # Text or bytes are sent as they are, anything else as JSON.
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict  # Looked up in any case.
    body: bytes
    at: float  # By `time.monotonic`.

    @cached_property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        """An agent's task, or the text of the last message to a model."""
        if "messages" not in self.json:
            return self.json.get("task", "")
        content = self.json["messages"][-1]["content"]
        if isinstance(content, list):
            return "\n".join(block.get("text") or block.get("content") or "" for block in content)
        return content


def verdict(passed=True, reason="As the rubric asks.", score=None):
    """What a judge replies."""
    return json.dumps({"reason": reason, "pass": passed, "score": float(passed) if score is None else score})


def closed_port():
    """A loopback socket that refuses connections. Holding it open keeps its port from anyone else."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder


class Mock:
    """`script` and `latency` can be changed while it runs. `peak` is the most requests in flight at once."""

    def __init__(self, script=lambda request: request.text, latency=0.0):
        self.script, self.latency = script, latency
        self.requests = []
        self.peak = self._in_flight = 0

    @property
    def script(self):
        return self._script

    @script.setter
    def script(self, script):
        self._script = list(script) if isinstance(script, list) else script

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=[listener], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *error):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run(self, listener):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listener))

    async def _serve(self, listener):
        app = web.Application(client_max_size=2**28)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=2048).start()
        await self._stop.wait()
        await runner.cleanup()

    async def _handle(self, incoming):
        body = await incoming.read()
        request = Request(
            incoming.method, incoming.path, dict(incoming.query), incoming.headers, body, time.monotonic()
        )
        self.requests.append(request)
        number = len(self.requests)
        self._in_flight += 1
        self.peak = max(self.peak, self._in_flight)
        try:
            reply = await self._reply(request)
            await asyncio.sleep(self.latency)
        finally:
            self._in_flight -= 1
        if not isinstance(reply, Raw):
            dress = _FORMATS.get(request.path.rpartition("/")[2], _agent)
            reply = Raw(200, dress(Say(reply) if isinstance(reply, str) else reply, number))
        if isinstance(reply.body, str | bytes):
            return web.Response(status=reply.status, body=reply.body, headers=reply.headers)
        return web.json_response(reply.body, status=reply.status, headers=reply.headers)

    async def _reply(self, request):
        reply = self.script
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        if callable(reply):
            reply = reply(request)
        return await reply if inspect.isawaitable(reply) else reply


def _usage(say, *names):
    return say.tokens and dict(zip(names, say.tokens, strict=True))


def _openai(say, number):
    message = {"role": "assistant", "content": say.text or None}
    for index, (name, arguments) in enumerate(say.calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{number}_{index}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    stops = {"done": "tool_calls" if say.calls else "stop", "cut_off": "length", "refused": "content_filter"}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": stops[say.stop]}],
        "usage": _usage(say, "prompt_tokens", "completion_tokens"),
    }


def _anthropic(say, number):
    content = [{"type": "text", "text": say.text}] if say.text else []
    for index, (name, arguments) in enumerate(say.calls):
        content.append(
            {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": arguments}
        )
    stops = {"done": "tool_use" if say.calls else "end_turn", "cut_off": "max_tokens", "refused": "refusal"}
    return {
        "role": "assistant",
        "content": content,
        "stop_reason": stops[say.stop],
        "usage": _usage(say, "input_tokens", "output_tokens"),
    }


def _agent(say, number):
    return {
        "output": say.text,
        "tool_calls": [{"name": name, "arguments": arguments} for name, arguments in say.calls],
        "usage": _usage(say, "input_tokens", "output_tokens"),
    }


_FORMATS = {"completions": _openai, "messages": _anthropic}
