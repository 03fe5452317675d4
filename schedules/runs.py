"""Starting, stopping and continuing runs."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from everdict.errors import Conflict, NotFound
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace
from schedules.engine import attempts, endings, hints, leases
from schedules.models import Run, Schedule, Status, Trigger
from schedules.targets import TARGETS

RESUMABLE = (Status.INCOMPLETE, Status.FAILED, Status.CANCELED)


def of(workspace: Workspace) -> QuerySet[Run]:
    return Run.objects.filter(workspace=workspace).select_related("schedule").order_by("-created_at")


def find(workspace: Workspace, run_id: str) -> Run:
    try:
        return of(workspace).get(pk=UUID(run_id))
    except (ValueError, Run.DoesNotExist):
        raise NotFound(f'there is no run "{run_id}". `everdict runs list` shows the latest.') from None


def occurrence(schedule: Schedule, trigger: Trigger, scheduled_for: datetime, **columns: Any) -> Run:
    """An unsaved run of the schedule as it stands now."""
    copied = {
        name: getattr(schedule, name) for name in ("workspace_id", "kind", "payload", "lane", "max_usd")
    }
    if schedule.overlap == Schedule.Overlap.QUEUE_ONE:
        copied["serial"] = f"schedule:{schedule.pk}"
    if schedule.deadline:
        copied["deadline_at"] = timezone.now() + timedelta(seconds=schedule.deadline)
    return Run(schedule=schedule, trigger=trigger, scheduled_for=scheduled_for, **copied | columns)


def start(run: Run) -> Run:
    """Store a new run and tell the workers. A repeated `idempotency_key` gives the earlier run."""
    try:
        with transaction.atomic():
            run.save(force_insert=True)
    except IntegrityError:
        if not run.idempotency_key:
            raise
        earlier = Run.objects.get(workspace=run.workspace_id, idempotency_key=run.idempotency_key)
        if (earlier.schedule_id, earlier.kind) != (run.schedule_id, run.kind):
            raise Conflict("this Idempotency-Key was used for another request. Send a new one.") from None
        return earlier
    if not run.attended and not run.held:
        hints.send([run])
    return run


def fire(actor: Actor, schedule: Schedule, **columns: Any) -> Run:
    """Run a schedule now, whatever its timing."""
    actor.require(Role.MEMBER, "start a run")
    return start(occurrence(schedule, Trigger.MANUAL, timezone.now(), **columns))


def cancel(actor: Actor, run: Run, reason: str = "It was canceled.") -> Run:
    """A run that has a worker ends within seconds, and any other at once."""
    actor.require(Role.MEMBER, "cancel a run")
    with transaction.atomic():
        run = leases.lock(run.pk)
        if not run.active and run.status != Status.CANCELED:
            raise Conflict(f"the run has already ended as {run.status}.")
        endings.mark(run, Status.CANCELED, reason)
    attempts.attempt(run.pk, attending=True)
    run.refresh_from_db()
    return run


def retry(actor: Actor, run: Run, *, attended: bool = False) -> Run:
    """Continue a run that ended early or with errors. Nothing that was measured is paid for again."""
    actor.require(Role.MEMBER, "retry a run")
    with transaction.atomic():
        run = leases.lock(run.pk)
        target = TARGETS[run.kind]
        if not target.public or run.status not in RESUMABLE:
            raise Conflict(f"a {run.kind} run that is {run.status} cannot be continued. Start a new one.")
        if run.pins is not None:
            run.done, run.errors = target.reopen(run), 0
        run.chunks.update(done=False)
        limit = run.schedule.max_usd if run.schedule else None
        # Continuing is a request to spend more, so the limit counts from here.
        run.max_usd = None if limit is None else run.usd + limit
        run.status, run.reason, run.healthy, run.stalls = Status.QUEUED, "", False, 0
        run.attended, run.finished_at, run.deadline_at = attended, None, None
        run.queued_at = timezone.now()
        run.save()
        if not attended:
            hints.send([run])
    return run
