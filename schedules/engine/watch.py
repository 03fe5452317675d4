"""What a shift checks between checkpoints: should it go on, and with how many slots?"""

import time
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now
from msgspec import Struct

from everdict.wording import dollars
from schedules.engine import endings, hints, leases, shared_time
from schedules.engine.shares import fair_shares
from schedules.models import Lease, Run, Status

SLICE_SECONDS = 5.0
LONGEST_PAUSE = 2.0


class Advice(Struct, frozen=True):
    slots: int
    leave: bool
    ending: bool
    chunks_free: bool


class Watch:
    def __init__(self, lease: Lease, *, yields: bool) -> None:
        self._lease = lease
        self._yields = yields
        self._slice_end = time.monotonic() + SLICE_SECONDS
        self._next_look = self._calm_from = 0.0
        self._division: list[int] = []
        # A run that fits in one worker's slots is not worth a second worker's set-up, unless it lasts.
        self._next_invitation = time.monotonic() + 1 if lease.run.planned <= lease.run.concurrency else 0.0
        self.allowance = float("inf")
        """What this shift may have spent in all before it must look again."""

    def due(self) -> bool:
        return time.monotonic() >= self._next_look

    def look(self, wanted: int, in_use: int) -> Advice:
        """Most looks find nothing to change, and take no lock that a checkpoint would have to wait for."""
        began = time.monotonic()
        first = not self._next_look
        run, live, slots = (not first and self._unchanged(wanted, in_use)) or self._settle(wanted, in_use)
        chunks_free = run.chunks.filter(done=False, lease=None).exists()
        now = time.monotonic()
        pause = 0.1 if self._slots_change_hands(live, chunks_free, now) else 0.5
        # On an overloaded machine, looking at a fixed rate would leave no time for the work itself.
        self._next_look = now + max(pause, min(5 * (now - began), LONGEST_PAUSE))
        if settings.CLUSTER and chunks_free and len(live) < run.concurrency and now >= self._next_invitation:
            self._next_invitation = now + 1
            hints.invite(run, len(live))
        return Advice(slots, bool(run.ending) or self._others_wait(run, now), bool(run.ending), chunks_free)

    def _slots_change_hands(self, live: list[Lease], chunks_free: bool, now: float) -> bool:
        """They do while workers join, and again once the chunks run out."""
        shared, division = len(live) > 1, [lease.slots for lease in live]
        if (settings.CLUSTER or shared) and division != self._division:
            self._division, self._calm_from = division, now + 1
        return now < self._calm_from or (shared and not chunks_free)

    def _unchanged(self, wanted: int, in_use: int) -> tuple[Run, list[Lease], int] | None:
        run = Run.objects.get(pk=self._lease.run_id)
        live, gone = leases.survey(run.leases.all())
        mine = self._among(live)
        slots, held = _divide_slots(run, live, mine, wanted, in_use)
        if gone or (held, wanted) != (mine.slots, mine.wanted) or self._limit_reached(run, live, mine):
            return None
        return run, live, slots

    @transaction.atomic
    def _settle(self, wanted: int, in_use: int) -> tuple[Run, list[Lease], int]:
        run = leases.lock(self._lease.run_id)
        mine = self._among(live := leases.reap(run))
        if reason := self._limit_reached(run, live, mine):
            endings.mark(run, Status.INCOMPLETE, reason)
        slots, held = _divide_slots(run, live, mine, wanted, in_use)
        Lease.objects.filter(pk=mine.pk).update(slots=held, wanted=wanted)
        return run, live, slots

    def _among(self, live: list[Lease]) -> Lease:
        if self._lease not in live:
            raise leases.LeaseLost
        return live[live.index(self._lease)]

    def _limit_reached(self, run: Run, live: list[Lease], mine: Lease) -> str:
        """Why the run must end, if it must. Also notes what this shift may spend before its next look."""
        if run.max_usd is not None:
            left = run.max_usd - run.usd - sum(lease.usd for lease in live)
            self.allowance = mine.usd + left if left > 0 else float("inf")
            if left <= 0:
                return f"It reached its max_usd of {dollars(run.max_usd)}."
        return "It reached its deadline." if run.deadline_at and shared_time.now() > run.deadline_at else ""

    def _others_wait(self, run: Run, now: float) -> bool:
        """Leaving empties the slots for a moment, so a run gives up its worker only when one is needed."""
        if not self._yields or now < self._slice_end:
            return False
        self._slice_end = now + 1
        waiting = leases.unclaimed().filter(queued_at__lt=Now() - timedelta(seconds=1))
        return (waiting.filter(lane=run.lane) if settings.CLUSTER else waiting).exists()


def _divide_slots(run: Run, live: list[Lease], mine: Lease, wanted: int, in_use: int) -> tuple[int, int]:
    """How many slots this worker may fill, and how many its lease must record.

    A slot is recorded before it is used and until it is empty, so all workers together keep the cap.
    """
    wishes = {lease.pk: lease.wanted for lease in live} | {mine.pk: wanted}
    share = fair_shares(run.concurrency, wishes)[mine.pk] if len(live) > 1 else run.concurrency
    slots = min(share, run.concurrency - sum(lease.slots for lease in live if lease is not mine))
    return max(slots, 0), max(slots, min(in_use, mine.slots))
