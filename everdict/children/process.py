"""Runs a program in a process group of its own, and ends the whole group with it."""

import asyncio
import errno
import signal
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self, cast

from msgspec import Struct

from everdict.children.environment import scrubbed
from everdict.children.watchdog import kill_group, watchdog
from everdict.errors import Halt, Outage

STDERR_BYTES = 16_384
DRAIN_SECONDS = 1

# The program waits for a line that is sent once the watchdog knows of it, so there is no instant at
# which a dying worker leaves it behind. "$@" hands over the arguments without interpreting them.
_GATE = ("/bin/sh", "-c", 'read -r _ && exec "$@"', "everdict-start")


class Child(asyncio.SubprocessProtocol):
    """A running program. It is killed if it prints more than `limit`; of stderr only the end is kept."""

    def __init__(self, limit: int) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()
        self.overflowed = False
        self.ended = asyncio.Event()
        self._limit = limit

    @classmethod
    async def start(cls, argv: Sequence[str], cwd: Path, env: Mapping[str, str], limit: int) -> Self:
        try:
            _, child = await asyncio.get_running_loop().subprocess_exec(
                lambda: cls(limit), *_GATE, *argv, cwd=cwd, env=scrubbed(env), start_new_session=True
            )
        except (OSError, ValueError) as error:
            too_long = getattr(error, "errno", None) == errno.E2BIG
            cause = "an argument is too long. Read it from standard input instead" if too_long else error
            raise Outage(f"{argv[0]} could not be started: {cause}.") from None
        child.send(b"\n")
        return child

    @property
    def code(self) -> int | None:
        return self._transport.get_returncode()

    def send(self, data: bytes, *, last: bool = False) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)
            if last:
                self._stdin.close()

    def kill(self) -> None:
        if self.code is None:
            kill_group(self._transport.get_pid())

    async def stop(self) -> None:
        self.kill()
        await self.ended.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        watchdog.watch(self._transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self.stderr += data
            del self.stderr[:-STDERR_BYTES]
            return
        self.stdout += data
        if len(self.stdout) > self._limit:
            del self.stdout[self._limit :]
            self.overflowed = True
            self.kill()

    def process_exited(self) -> None:
        kill_group(self._transport.get_pid())
        watchdog.forget(self._transport.get_pid())
        if self._stdin.get_write_buffer_size():
            self._stdin.abort()
        # A daemon that left the group may hold the pipes open for ever.
        self._drain = asyncio.get_running_loop().call_later(DRAIN_SECONDS, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._drain.cancel()
        self._transport.close()
        self.ended.set()


class Finished(Struct, frozen=True):
    """`code` is None when the program was stopped at a limit. `failure` is empty when it exited with 0."""

    code: int | None
    stdout: str
    stderr: str
    seconds: float
    failure: str


async def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    timeout: float,
    limit: int,
    env: Mapping[str, str] = {},
    stdin: str = "",
) -> Finished:
    """Run `argv` to its end. Raises `Outage` if it cannot be started, and `Halt` if it never could be."""
    child = await Child.start(argv, cwd, env, limit)
    began = time.perf_counter()
    code = None
    try:
        child.send(stdin.encode(), last=True)
        async with asyncio.timeout(timeout):
            await child.ended.wait()
        if child.overflowed:
            failure = f"printed more than {limit:,} bytes"
        else:
            code = child.code
            failure = describe_exit(code) if code else ""
    except TimeoutError:
        failure = f"timed out after {timeout:g} s"
    finally:
        await child.stop()
    stderr = as_text(child.stderr)
    if code in (126, 127) and stderr.startswith(_GATE[-1]):
        raise Halt(f"{argv[0]} could not be started. Check that it and its #! line name a program: {stderr}")
    return Finished(code, as_text(child.stdout), stderr, time.perf_counter() - began, failure)


def describe_exit(code: int | None) -> str:
    if code is not None and code < 0:
        return f"was killed by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code}"


def as_text(printed: bytes | bytearray) -> str:
    return printed.decode(errors="replace")


def with_last_words(failure: str, printed: str) -> str:
    """A failure, followed by the end of what the program printed, where the cause usually is."""
    words = printed.strip()
    if len(words) > 2000:
        # Whole words only: half of a secret would not be recognised and scrubbed.
        words = "… " + "".join(words[-2000:].split(maxsplit=1)[1:])
    return f"{failure}: {words}" if words else failure
