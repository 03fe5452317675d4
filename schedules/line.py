"""Which waiting run a worker takes next: workspaces take turns, and within one the longest wait wins."""

import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from uuid import UUID

from django.db.models import Window
from django.db.models.functions import RowNumber

from schedules.engine import leases
from schedules.presence import EVERY_LANE

LOOKAHEAD = 200
FRESH_SECONDS = 0.5
LULL_SECONDS = 0.02
PATIENCE_SECONDS = 0.5


class Line:
    """Shared by one process's threads. It only proposes: the lease decides who gets a run."""

    def __init__(self, lanes: Sequence[str]) -> None:
        self.lanes = lanes
        self._door = threading.Lock()
        self._lock = threading.Lock()
        self._released = threading.Event()
        self._waiting: dict[int, deque[UUID]] = {}
        self._stale_at = 0.0
        self._taken: dict[UUID, int] = {}
        self._latest: UUID | None = None
        self._served_at: dict[int, float] = {}

    @contextmanager
    def turn(self) -> Iterator[UUID | None]:
        """The run whose turn it is, which no other thread is offered meanwhile."""
        with self._door:
            self._wait_for_a_lull()
            with self._lock:
                run_id = self._latest = self._take()
        try:
            yield run_id
        finally:
            if run_id:
                with self._lock:
                    del self._taken[run_id]
                self._released.set()

    def _wait_for_a_lull(self) -> None:
        """In a backlog, let the latest run end or start waiting for its calls before another begins.

        Threads that all compute only fight for the interpreter and the database, and make the clock late.
        """
        give_up = time.monotonic() + PATIENCE_SECONDS
        while self._latest in self._taken and self._waiting and time.monotonic() < give_up:
            before = time.process_time()
            if self._released.wait(LULL_SECONDS):
                self._released.clear()
            elif time.process_time() - before < LULL_SECONDS / 20:
                return

    def _take(self) -> UUID | None:
        if not self._waiting or time.monotonic() > self._stale_at:
            self._read()
        if not self._waiting:
            return None
        busy = Counter(self._taken.values())
        workspace = min(self._waiting, key=lambda pk: (busy[pk], self._served_at.get(pk, 0)))
        run_id = self._waiting[workspace].popleft()
        if not self._waiting[workspace]:
            del self._waiting[workspace]
        self._taken[run_id], self._served_at[workspace] = workspace, time.monotonic()
        return run_id

    def _read(self) -> None:
        runs = leases.unclaimed().exclude(pk__in=self._taken)
        if EVERY_LANE not in self.lanes:
            runs = runs.filter(lane__in=self.lanes)
        place = Window(RowNumber(), partition_by="workspace", order_by="queued_at")
        self._waiting = {}
        for run_id, workspace in runs.order_by(place, "queued_at").values_list("pk", "workspace")[:LOOKAHEAD]:
            self._waiting.setdefault(workspace, deque()).append(run_id)
        self._stale_at = time.monotonic() + FRESH_SECONDS
