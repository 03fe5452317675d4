"""One worker's turn at a run.

Jobs run on an event loop in a thread of their own. The calling thread is their one writer, and does all else
that needs the database, so a slow query never holds up a call.
"""

import asyncio
import math
import queue
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from django.db import connection

from everdict.database import Row, Table
from everdict.errors import Halt
from everdict.providers.supplies import WorkspaceSupplies
from everdict.spend.ledger import Call
from schedules.engine import chunks, shutdown
from schedules.engine.slots import Slots
from schedules.engine.watch import Watch
from schedules.engine.writer import CONNECTION_ERRORS, Checkpoint, Writer, announce, patiently, unsynced
from schedules.models import Lease
from schedules.targets import TARGETS

T = TypeVar("T")

STOP_GRACE_SECONDS = 2.0


class Shift:
    """The engine's side of `targets.Work`."""

    def __init__(self, lease: Lease, *, attending: bool) -> None:
        self.run = lease.run
        self.supplies = WorkspaceSupplies(self.run.workspace)
        self._lease = lease
        self._writer = Writer(lease)
        self._watch = Watch(lease, yields=not attending)
        self._inbox: queue.SimpleQueue[list[Checkpoint] | Callable[[], None]] = queue.SimpleQueue()
        self._gathered: list[Checkpoint] = []
        self._loop = asyncio.new_event_loop()
        self._slots = Slots(
            on_room=lambda: self._inbox.put(self._want_chunk),
            on_done=lambda chunk: self._inbox.put(partial(self._complete, chunk)),
            on_error=lambda error: self._inbox.put(partial(self._fail, error)),
        )
        self._chunks: set[int] = set()
        self._hungry = False
        self._dry = False
        self._drained: Future[None] | None = None
        self._cancel_at = math.inf
        self._error: BaseException | None = None

    def checkpoint(
        self, table: Table, row: Row, call: Call | None = None, *, done: int = 0, errors: int = 0
    ) -> Awaitable[None]:
        return self._gather(Checkpoint(self._loop.create_future(), (table, row), call, done, errors))

    def commit(
        self, write: Callable[[], T], call: Call | None = None, *, done: int = 0, errors: int = 0
    ) -> Awaitable[T]:
        return self._gather(Checkpoint(self._loop.create_future(), write, call, done, errors))

    def _gather(self, item: Checkpoint) -> asyncio.Future[Any]:
        """Waking the writer costs more than a row does, so it is woken once per pass of the loop."""
        if not self._gathered:
            self._loop.call_soon(self._hand_over)
        self._gathered.append(item)
        return item.committed

    def _hand_over(self) -> None:
        self._inbox.put(self._gathered)
        self._gathered = []

    def work(self) -> None:
        """Returns when no chunk is left to take, or it is time to leave. Raises what stopped a job."""
        thread = threading.Thread(target=copy_context().run, args=(self._loop.run_forever,), daemon=True)
        thread.start()
        try:
            self._load = TARGETS[self.run.kind].open(self)
            with unsynced():
                while not self._over():
                    self._step()
        finally:
            try:
                asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
            finally:
                self._loop.call_soon_threadsafe(self._loop.stop)
                thread.join()
                self._loop.close()
        if self._error:
            raise self._error

    def _over(self) -> bool:
        if self._drained:
            return self._drained.done() and self._inbox.empty()
        return self._dry and not self._chunks

    def _step(self) -> None:
        if shutdown.requested():
            self._leave(shutdown.deadline - time.monotonic())
        if time.monotonic() >= self._cancel_at:
            self._loop.call_soon_threadsafe(self._slots.cancel)
        if self._watch.due():
            self._look_around()
        if self._hungry and not self._dry and not self._drained:
            self._take_chunk()
            if self._over():
                return
        items = []
        with suppress(queue.Empty):
            items.append(self._inbox.get(timeout=0.05))
            while True:
                items.append(self._inbox.get_nowait())
        if group := [checkpoint for item in items if isinstance(item, list) for checkpoint in item]:
            self._writer.write(group)
            if self._writer.usd >= self._watch.allowance:
                self._look_around()  # Before the group's slots start calls that the run cannot afford.
            self._loop.call_soon_threadsafe(announce, group)
        for item in items:
            if callable(item):
                item()

    def _look_around(self) -> None:
        wanted = self._slots.backlog if self._dry or self._drained else self.run.concurrency
        try:
            advice = self._watch.look(wanted, in_use=max(self._slots.size, len(self._slots.running)))
        except CONNECTION_ERRORS:
            connection.close()  # The calls in flight go on, and the writer decides when to give up.
            return
        self._dry = self._dry and not advice.chunks_free
        self.supplies.http.share = max(advice.slots, 1) / self.run.concurrency
        if advice.leave:
            self._leave(STOP_GRACE_SECONDS if advice.ending else math.inf)
        self._loop.call_soon_threadsafe(self._slots.resize, advice.slots)

    def _want_chunk(self) -> None:
        self._hungry = True

    def _take_chunk(self) -> None:
        if chunk := patiently(lambda: chunks.claim(self._lease)):
            self._hungry = False
            self._chunks.add(chunk.pk)
            jobs = patiently(lambda: self._load(chunk.spec))
            self._loop.call_soon_threadsafe(self._slots.add, chunk.pk, jobs)
        else:
            self._dry = True

    def _complete(self, chunk: int) -> None:
        patiently(lambda: chunks.complete(self._lease, chunk))
        self._chunks.discard(chunk)
        self._dry = False  # Working a chunk may have added more.

    def _fail(self, error: BaseException) -> None:
        self._error = self._error or error
        self._leave(STOP_GRACE_SECONDS if isinstance(error, Halt) else 0)

    def _leave(self, grace: float) -> None:
        """Start no more jobs, and give those in flight `grace` seconds to reach their checkpoints."""
        self._cancel_at = min(self._cancel_at, time.monotonic() + grace)
        if not self._drained:
            self._drained = asyncio.run_coroutine_threadsafe(self._slots.drain(), self._loop)

    async def _close(self) -> None:
        self._slots.cancel()
        await self._slots.drain()
        await self.supplies.close()
        await self._loop.shutdown_asyncgens()
