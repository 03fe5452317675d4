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


class Line:
    """Shared by one process's threads. It only proposes: the lease decides who gets a run."""

    def __init__(self, lanes: Sequence[str]) -> None:
        self.lanes = lanes
        self._lock = threading.Lock()
        self._waiting: dict[int, deque[UUID]] = {}
        self._stale_at = 0.0
        self._taken: dict[UUID, int] = {}
        self._served_at: dict[int, float] = {}

    @contextmanager
    def turn(self) -> Iterator[UUID | None]:
        """The run whose turn it is, which no other thread is offered meanwhile."""
        with self._lock:
            run_id = self._take()
        try:
            yield run_id
        finally:
            if run_id:
                with self._lock:
                    del self._taken[run_id]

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
