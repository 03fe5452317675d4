"""Reusable Python children for one function. The pool grows only while callers wait on slow calls."""

import asyncio
import os
from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec

from everdict.children.functions import Function
from everdict.children.interpreter import Interpreter, Reply
from everdict.errors import Outage

# Below this, queueing for a child is cheaper than starting another.
QUICK_SECONDS = 0.002
# A call that is still out after this long is slow, whatever the earlier ones were.
OVERDUE_SECONDS = 0.05
# Imports are mostly computation, so more of them at once would only delay the first.
STARTING_AT_ONCE = min(os.cpu_count() or 1, 8) + 1


class Pool:
    """Make it anywhere, then use it on one event loop. `offered` names the optional arguments."""

    def __init__(
        self, function: Function, offered: Sequence[str], env: Mapping[str, str], limit: int
    ) -> None:
        self._function = function
        self._load = partial(Interpreter.load, function, offered, env, limit)
        self._idle: list[Interpreter] = []
        self._busy: set[Interpreter] = set()
        self._overdue: set[Interpreter] = set()
        self._starting: set[asyncio.Task[Interpreter]] = set()
        self._waiting: deque[asyncio.Future[Interpreter]] = deque()
        self._typical_seconds = 0.0
        self._full = False

    async def call(
        self, first: object, named: Mapping[str, object], timeout: float, cwd: Path | None = None
    ) -> Reply:
        """Waiting for a child is not charged to `timeout`. Raises `Halt` if none can load the function."""
        request = msgspec.json.encode([first, named, str(cwd or self._function.folder)])
        child = await self._acquire()
        timer = asyncio.get_running_loop().call_later(OVERDUE_SECONDS, self._note_overdue, child)
        try:
            reply = await child.call(request, timeout)
            self._typical_seconds += (reply.seconds - self._typical_seconds) / 8
            return reply
        finally:
            timer.cancel()
            self._release(child)

    async def close(self) -> None:
        for pending in (*self._waiting, *self._starting):
            pending.cancel()
        self._waiting.clear()
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(*(child.retire() for child in (*self._idle, *self._busy)))

    async def _acquire(self) -> Interpreter:
        while self._idle:
            child = self._idle.pop()
            if child.code is None:
                self._busy.add(child)
                return child
        turn: asyncio.Future[Interpreter] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._grow()
        try:
            return await turn
        except asyncio.CancelledError:
            if turn in self._waiting:
                self._waiting.remove(turn)
            elif not turn.cancelled() and not turn.exception():
                self._release(turn.result())
            raise

    def _release(self, child: Interpreter) -> None:
        self._busy.discard(child)
        self._overdue.discard(child)
        if child.code is not None:
            self._full = False
        elif turn := self._next_turn():
            self._busy.add(child)
            turn.set_result(child)
        else:
            self._idle.append(child)
        self._grow()

    def _next_turn(self) -> asyncio.Future[Interpreter] | None:
        while self._waiting:
            if not (turn := self._waiting.popleft()).done():
                return turn
        return None

    def _note_overdue(self, child: Interpreter) -> None:
        self._overdue.add(child)
        self._grow()

    def _grow(self) -> None:
        if not self._busy:
            wanted = 1
        elif not self._full and (self._overdue or self._typical_seconds > QUICK_SECONDS):
            wanted = STARTING_AT_ONCE
        else:
            return
        while len(self._starting) < min(wanted, len(self._waiting)):
            task = asyncio.create_task(self._load())
            self._starting.add(task)
            task.add_done_callback(self._started)

    def _started(self, task: asyncio.Task[Interpreter]) -> None:
        self._starting.discard(task)
        if task.cancelled():
            return
        if (error := task.exception()) is None:
            self._release(task.result())
        elif isinstance(error, Outage) and (self._busy or self._idle):
            # The module may hold a port or a lock, or have been edited. Those that loaded it carry on.
            self._full = True
        else:
            while turn := self._next_turn():
                turn.set_exception(error)
