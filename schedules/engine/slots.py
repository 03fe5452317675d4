"""The event-loop half of a shift: keeps as many jobs in flight as it has slots. It never queries."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from schedules.targets import Job


@dataclass(slots=True)
class _Batch:
    chunk: int
    unfinished: int


class Slots:
    """Only the loop's thread calls its methods. The shift's thread may read its sizes."""

    def __init__(
        self,
        on_room: Callable[[], None],
        on_done: Callable[[int], None],
        on_error: Callable[[BaseException], None],
    ) -> None:
        self._on_room, self._on_done, self._on_error = on_room, on_done, on_error
        self._fresh: deque[tuple[_Batch, Job]] = deque()
        self._following: deque[tuple[_Batch, Job]] = deque()
        self._asked = False
        self._closed = False
        self.size = 0
        self.running: set[asyncio.Task[Iterable[Job] | None]] = set()

    @property
    def backlog(self) -> int:
        return len(self.running) + len(self._fresh) + len(self._following)

    def add(self, chunk: int, jobs: Sequence[Job]) -> None:
        batch = _Batch(chunk, len(jobs))
        self._fresh.extend((batch, job) for job in jobs)
        self._asked = False
        if not jobs:
            self._on_done(chunk)
        self._fill()

    def resize(self, size: int) -> None:
        self.size = size
        self._fill()

    async def drain(self) -> None:
        """Start nothing more, and wait for what is in flight."""
        self._closed = True
        if self.running:
            await asyncio.wait(self.running)

    def cancel(self) -> None:
        self._closed = True
        for task in self.running:
            task.cancel()

    def _fill(self) -> None:
        if self._closed:
            return
        while len(self.running) < self.size and (self._fresh or self._following):
            # A reserve of follow-up jobs fills the slots while the run's last fresh jobs are in flight.
            follow = not self._fresh or len(self._following) > 2 * self.size
            batch, job = (self._following if follow else self._fresh).popleft()
            task = asyncio.ensure_future(job())
            self.running.add(task)
            task.add_done_callback(partial(self._finished, batch))
        if not self._asked and self.size and len(self._fresh) <= self.size // 2:
            self._asked = True
            self._on_room()

    def _finished(self, batch: _Batch, task: asyncio.Task[Iterable[Job] | None]) -> None:
        self.running.discard(task)
        if task.cancelled():
            return
        if error := task.exception():
            self._closed = True
            self._on_error(error)
            return
        for job in task.result() or ():
            self._following.append((batch, job))
            batch.unfinished += 1
        batch.unfinished -= 1
        if not batch.unfinished:
            self._on_done(batch.chunk)
        self._fill()
