"""How a run ends."""

import logging

from django.db import transaction
from django.dispatch import Signal

from schedules.engine import hints, leases, shared_time
from schedules.engine.writer import CONNECTION_ERRORS
from schedules.models import Lease, Run, Status
from schedules.targets import TARGETS, Outcome

log = logging.getLogger(__name__)

run_ended = Signal()
"""Sent with `run` in the transaction that ends it, so that what receivers write happens exactly once."""


def mark(run: Run, status: Status, reason: str) -> None:
    """Have a locked run end with `status` once its calls have stopped. The first cause is the one kept."""
    if run.active and (not run.ending or status == Status.CANCELED):
        run.ending, run.reason = status, reason
        run.save(update_fields=["ending", "reason"])


def finish(lease: Lease, run: Run) -> None:
    """End the run, whose only lease this is."""
    outcome = _outcome(run)
    with transaction.atomic():
        run = leases.lock(lease.run_id)
        leases.remove(run, lease)
        # A limit that was reached with the very last call cut nothing short.
        complete = outcome.status == Status.SUCCEEDED and run.pins is not None and run.done >= run.planned > 0
        if run.ending and not (complete and run.ending == Status.INCOMPLETE):
            run.status, run.reason = run.ending, f"{run.reason} {outcome.reason}".strip()
        else:
            run.status, run.reason = outcome.status, outcome.reason
        run.healthy = run.status == Status.SUCCEEDED or (run.status == Status.INCOMPLETE and outcome.healthy)
        run.ending, run.finished_at = "", shared_time.now()
        run.save()
        if run.status == Status.SUCCEEDED:
            run.chunks.all().delete()
        outcome.save()
        run_ended.send(Run, run=run)
        if run.serial:
            hints.send(list(leases.unclaimed().filter(serial=run.serial)))


def _outcome(run: Run) -> Outcome:
    if run.stalls >= 2 * leases.MAX_STALLS:
        return Outcome(Status.FAILED, "Its results could not be added up either.")
    try:
        return TARGETS[run.kind].finish(run)
    except CONNECTION_ERRORS:
        raise
    except Exception as error:
        log.exception("The run's results could not be added up.")
        return Outcome(Status.FAILED, f"Its results could not be added up: {type(error).__name__}.")
