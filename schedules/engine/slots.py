"""The event-loop half of a shift: keeps as many jobs in flight as it has slots. It never queries."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from msgspec import Struct

from schedules.targets import Job


class _Batch(Struct):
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
        self.running: set[asyncio.Task[None]] = set()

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
        while len(self.running) < self.size and (first := self._next()):
            task = asyncio.create_task(self._work(*first))
            self.running.add(task)
            task.add_done_callback(self.running.discard)  # It may be canceled before it begins.
        self._ask_for_more()

    def _next(self) -> tuple[_Batch, Job] | None:
        if self._closed or not (self._fresh or self._following):
            return None
        # A reserve of follow-up jobs fills the slots while the run's last fresh jobs are in flight.
        follow = not self._fresh or len(self._following) > 2 * self.size
        return (self._following if follow else self._fresh).popleft()

    def _ask_for_more(self) -> None:
        if not (self._asked or self._closed) and self.size and len(self._fresh) <= self.size // 2:
            self._asked = True
            self._on_room()

    async def _work(self, batch: _Batch, job: Job) -> None:
        """One slot. It goes from job to job, since a task for each would cost more than many jobs do."""
        try:
            while True:
                for following in await job() or ():
                    self._following.append((batch, following))
                    batch.unfinished += 1
                batch.unfinished -= 1
                if not batch.unfinished:
                    self._on_done(batch.chunk)
                if len(self.running) > self.size or not (upcoming := self._next()):
                    return
                batch, job = upcoming
                self._fill()
        except asyncio.CancelledError:
            raise
        except BaseException as error:
            self._closed = True
            self._on_error(error)
        finally:
            self.running.discard(asyncio.current_task())
