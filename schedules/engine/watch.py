"""What a shift checks between checkpoints: should it go on, and with how many slots?"""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now
from django.utils import timezone

from everdict.spend.ledger import dollars
from schedules.engine import endings, hints, leases
from schedules.engine.shares import fair_shares
from schedules.models import Lease, Run, Status

SLICE_SECONDS = 5.0


@dataclass(frozen=True)
class Advice:
    slots: int
    leave: bool
    ending: bool
    chunks_free: bool


class Watch:
    def __init__(self, lease: Lease, *, yields: bool) -> None:
        self._lease = lease
        self._yields = yields
        self._slice_end = time.monotonic() + SLICE_SECONDS
        self._next_look = 0.0
        # A run that fits in one worker's slots is not worth a second worker's set-up, unless it lasts.
        self._next_invitation = time.monotonic() + (lease.run.planned <= lease.run.concurrency)
        self._allowance = float("inf")

    def due(self, spent: float) -> bool:
        """`spent` is what this shift has paid, so that a run's limit is noticed as soon as it is reached."""
        return time.monotonic() >= self._next_look or spent >= self._allowance

    def look(self, wanted: int, in_use: int) -> Advice:
        now = time.monotonic()
        self._next_look = now + 0.5
        with transaction.atomic():
            run = leases.lock(self._lease.run_id)
            live = leases.reap(run, sparing=self._lease)
            mine = next((lease for lease in live if lease.pk == self._lease.pk), None)
            if mine is None:
                raise leases.LeaseLost
            self._check_limits(run, live, mine)
            slots = _settle_slots(run, live, mine, wanted, in_use)
            chunks_free = run.chunks.filter(done=False, lease=None).exists()
        if len(live) > 1:
            self._next_look = now + 0.1
        if settings.CLUSTER and chunks_free and len(live) < run.concurrency and now >= self._next_invitation:
            self._next_invitation = now + 1
            hints.invite(run)
        return Advice(slots, bool(run.ending) or self._others_wait(run, now), bool(run.ending), chunks_free)

    def _check_limits(self, run: Run, live: list[Lease], mine: Lease) -> None:
        if run.max_usd is not None:
            left = run.max_usd - run.usd - sum(lease.usd for lease in live)
            self._allowance = mine.usd + left if left > 0 else float("inf")
            if left <= 0:
                reason = f"It reached its max_usd of {dollars(run.max_usd)}."
                endings.mark(run, Status.INCOMPLETE, reason)
        if run.deadline_at and timezone.now() > run.deadline_at:
            endings.mark(run, Status.INCOMPLETE, "It reached its deadline.")

    def _others_wait(self, run: Run, now: float) -> bool:
        """Leaving empties the slots for a moment, so a run gives up its worker only when one is needed."""
        if not self._yields or now < self._slice_end:
            return False
        self._slice_end = now + 1
        waiting = leases.unclaimed().filter(queued_at__lt=Now() - timedelta(seconds=1))
        return (waiting.filter(lane=run.lane) if settings.CLUSTER else waiting).exists()


def _settle_slots(run: Run, live: list[Lease], mine: Lease, wanted: int, in_use: int) -> int:
    """A slot is recorded before it is used and until it is empty, so all workers together keep the cap."""
    wishes = {lease.pk: lease.wanted for lease in live} | {mine.pk: wanted}
    share = fair_shares(run.concurrency, wishes)[mine.pk] if len(live) > 1 else run.concurrency
    slots = min(share, run.concurrency - sum(lease.slots for lease in live if lease is not mine))
    held = max(slots, min(in_use, mine.slots))
    if (held, wanted) != (mine.slots, mine.wanted):
        Lease.objects.filter(pk=mine.pk).update(slots=held, wanted=wanted)
    return max(slots, 0)
