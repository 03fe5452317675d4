"""A mock OpenAI server in a process of its own, lean enough not to be what a benchmark measures."""

import asyncio
import json
import random
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager

import httptools

VERDICT = json.dumps({"reason": "It meets the rubric.", "pass": True, "score": 1.0})

_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


def _completion(**message: object) -> bytes:
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 80, "completion_tokens": 20, "total_tokens": 100}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "gpt-4o", "usage": usage}
    return json.dumps(body | {"choices": [choice]}).encode()


def _serve(descriptor: int, latency: float, long_tail: bool, text: str) -> None:
    call = {"id": "1", "type": "function", "function": {"name": "final_result", "arguments": VERDICT}}
    replies = {  # Each tool asks its judges for another shape.
        b"final_result": _completion(content=None, tool_calls=[call]),
        b"GRADE": _completion(content="GRADE: C"),
        b"rubric": _completion(content=VERDICT),
    }
    answer, output = _completion(content=text), json.dumps({"output": text}).encode()
    dice, calls = random.Random(1), 0

    class Connection(asyncio.Protocol):
        """A web framework's handler would cost more a call than the faster clients do."""

        def connection_made(self, transport: asyncio.Transport) -> None:
            self.transport, self.parser, self.body = transport, httptools.HttpRequestParser(self), b""

        def data_received(self, data: bytes) -> None:
            self.parser.feed_data(data)

        def on_url(self, url: bytes) -> None:
            self.url, self.body = url, b""

        def on_body(self, part: bytes) -> None:
            self.body += part

        def on_message_complete(self) -> None:
            nonlocal calls, dice
            if self.url == b"/calls":
                self.send(b"%d" % calls)
                calls, dice = 0, random.Random(1)
                return
            calls += 1
            reply = next((reply for sign, reply in replies.items() if sign in self.body), answer)
            reply = output if self.url == b"/run" else reply
            if latency:
                # A log-normal with the same mean: one call in a hundred takes over six times as long.
                loop.call_later(
                    latency * (dice.lognormvariate(-0.5, 1) if long_tail else 1), self.send, reply
                )
            else:
                self.send(reply)

        def send(self, reply: bytes) -> None:
            self.transport.write(_HEAD % len(reply) + reply)

    loop = asyncio.new_event_loop()
    loop.run_until_complete(
        loop.create_server(Connection, sock=socket.socket(fileno=descriptor), backlog=2048)
    )
    loop.run_forever()


def take_calls(url: str) -> int:
    """How many calls came since this was last asked."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/calls") as reply:
        return int(reply.read())


@contextmanager
def serving(latency: float = 0, long_tail: bool = False, output: str = "ok") -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        arguments = json.dumps([listener.fileno(), latency, long_tail, output])
        with subprocess.Popen([sys.executable, __file__, arguments], pass_fds=[listener.fileno()]) as process:
            try:
                take_calls(url := f"http://127.0.0.1:{listener.getsockname()[1]}")
                yield url
            finally:
                process.kill()


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
