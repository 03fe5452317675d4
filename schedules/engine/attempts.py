"""The one path through a run: lease it, plan it, work its chunks, finish it. Resuming is this path again."""

import logging
import traceback
from contextlib import suppress
from uuid import UUID

from django.db import connection, transaction

from everdict.errors import Outage, Refusal
from everdict.logs import current_run
from schedules.engine import chunks, endings, hints, leases, shutdown
from schedules.engine.shift import Shift
from schedules.engine.writer import CONNECTION_ERRORS, patiently
from schedules.models import Lease, Run, Status
from schedules.targets import TARGETS

log = logging.getLogger(__name__)


def attempt(run_id: UUID | str, *, attending: bool = False) -> None:
    """Do what this process can for the run now. It is safe to call however often, from anywhere."""
    if shutdown.requested() or not (lease := leases.acquire(run_id, attending=attending)):
        return
    token = current_run.set(str(run_id))
    try:
        with leases.renewing(lease):
            if not lease.run.ending:
                _work(lease, attending)
            if run := _left_to_finish(lease):
                endings.finish(lease, run)
    except leases.LeaseLost:
        log.warning("Another worker took over, so this one stopped.")
    except BaseException:
        _abandon(lease)
        raise
    finally:
        current_run.reset(token)


def _work(lease: Lease, attending: bool) -> None:
    shift = None
    try:
        if lease.run.pins is None:
            _plan(lease)
        if not lease.run.ending:
            shift = Shift(lease, attending=attending)
            shift.work()
    except (leases.LeaseLost, *CONNECTION_ERRORS):
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, Outage | Refusal) else f"Unexpected error: {error!r}"
        cause = shift.supplies.scrub(cause) if shift else cause
        if not isinstance(error, Outage | Refusal):
            log.error("%s\n%s", cause, "".join(traceback.format_tb(error.__traceback__)))
        status = Status.INCOMPLETE if isinstance(error, Outage) else Status.FAILED
        with transaction.atomic():
            run = leases.lock(lease.run_id)
            leases.check(lease)
            endings.mark(run, status, f"{cause[:1].upper()}{cause[1:].rstrip('.')}.")


def _plan(lease: Lease) -> None:
    target = TARGETS[lease.run.kind]
    pins = target.pin(lease.run.workspace, target.payload(lease.run.payload))
    with transaction.atomic():
        run = leases.lock(lease.run_id)
        leases.check(lease)
        if not run.ending:
            run.pins, run.workspace = pins, lease.run.workspace
            plan = target.plan(run)
            run.planned, run.concurrency = plan.planned, plan.concurrency
            run.save(update_fields=["pins", "planned", "concurrency"])
            chunks.add(run, plan.chunks)
    lease.run = run


def _left_to_finish(lease: Lease) -> Run | None:
    """The run as it stands, if it falls to this worker to finish it. Otherwise the lease is given back."""
    with transaction.atomic():
        run = leases.lock(lease.run_id)
        alone = leases.reap(run) == [lease]
        if alone and (run.ending or not run.chunks.filter(done=False).exists()):
            return run
        leases.remove(run, lease)
        if alone and not run.attended:
            hints.send([run])
        return None


def _abandon(lease: Lease) -> None:
    """Free the run as soon as the database is back. If it stays away, the lease's expiry does that."""

    @transaction.atomic
    def free() -> None:
        leases.remove(leases.lock(lease.run_id), lease, stalled=True)

    connection.close()
    with suppress(leases.LeaseLost, *CONNECTION_ERRORS):
        patiently(free)
