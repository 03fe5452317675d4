"""One isolated Python child that holds an imported function and answers one call at a time."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from everdict.children.environment import search_path
from everdict.children.functions import Function, halting, require_unchanged
from everdict.children.process import Child, as_text, describe_exit, with_last_words
from everdict.children.runner import MARK
from everdict.errors import Halt

IMPORT_SECONDS = 300
EXIT_SECONDS = 1


class Reply(msgspec.Struct, frozen=True):
    """What a call returned, or in `failure` how it broke."""

    value: Any = None
    failure: str = ""
    seconds: float = 0.0


class Interpreter(Child):
    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self._heard = asyncio.Event()

    @classmethod
    async def load(
        cls, function: Function, offered: Sequence[str], env: Mapping[str, str], limit: int
    ) -> Self:
        with halting():
            require_unchanged(function.files(), function.pinned)
            python = function.interpreter()
        runner = Path(__file__).with_name("runner.py")
        argv = [str(python), "-u", str(runner), function.source, function.name, *offered]
        path = os.pathsep.join([str(python.parent), search_path()])
        child = await cls.start(argv, function.folder, {"PATH": path, **env}, limit)
        if failure := (await child._listen(IMPORT_SECONDS)).failure:
            await child.stop()
            raise Halt(f"{function.target} cannot be loaded: {failure}")
        return child

    async def call(self, request: bytes, timeout: float) -> Reply:
        self.stderr.clear()
        self.send(request + b"\n")
        return await self._listen(timeout)

    async def retire(self) -> None:
        """Give the module's exit handlers a moment, to flush its traces for instance."""
        self.send(b"", last=True)
        timer = asyncio.get_running_loop().call_later(EXIT_SECONDS, self.kill)
        await self.ended.wait()
        timer.cancel()

    async def _listen(self, timeout: float) -> Reply:
        clock = asyncio.get_running_loop().time
        began = clock()
        try:
            async with asyncio.timeout(timeout):
                if not self.ended.is_set():
                    await self._heard.wait()
            if self.overflowed:
                failure = f"returned more than {self._limit:,} bytes"
            elif self._has_reply():
                return self._take_reply()
            else:
                failure = describe_exit(self.code)
        except TimeoutError:
            failure = f"timed out after {timeout:g} s"
        except (msgspec.DecodeError, RecursionError) as error:
            failure = f"returned something unreadable ({error})"
        except asyncio.CancelledError:
            await self.stop()
            raise
        await self.stop()
        return Reply(failure=with_last_words(failure, as_text(self.stderr)), seconds=clock() - began)

    def _has_reply(self) -> bool:
        # The mark sets a reply apart from whatever the interpreter printed while it started.
        return self.stdout.endswith(b"\n") and MARK in self.stdout

    def _take_reply(self) -> Reply:
        line = self.stdout.rpartition(MARK)[2]
        self.stdout.clear()
        self._heard.clear()
        return msgspec.json.decode(line, type=Reply)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        super().pipe_data_received(fd, data)
        if fd == 1 and self._has_reply():
            self._heard.set()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._heard.set()
