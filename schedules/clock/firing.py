"""Claims due schedules, stores their runs and moves them on, all in one transaction."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db import connection, transaction
from django.db.models import QuerySet

from everdict.alerts.outbox import Kind, emit
from everdict.errors import Refusal
from schedules import autopause, periodic
from schedules.clock import occurrences
from schedules.engine import leases
from schedules.engine.writer import CONNECTION_ERRORS
from schedules.models import ACTIVE, Lease, Run, Schedule, Status
from schedules.targets import TARGETS, Target

log = logging.getLogger(__name__)

BATCH = 1000

_ADVANCE = (
    f"UPDATE {Schedule._meta.db_table} SET next_fire_at = %s, last_due_at = %s, runs_fired = %s WHERE id = %s"
)


def fire_due(now: datetime, among: QuerySet[Schedule] | None = None) -> None:
    """Safe beside any number of other clocks: each takes the due schedules that no other has locked."""
    due = (Schedule.objects.all() if among is None else among).filter(next_fire_at__lte=now)
    claim = due.order_by("next_fire_at").select_for_update(skip_locked=True, no_key=True)
    while True:
        with transaction.atomic():
            if keys := list(claim.values_list("pk", flat=True)[:BATCH]):
                _fire_or_flag(keys, now)
        if len(keys) < BATCH:
            return


def _fire_or_flag(keys: Sequence[int], now: datetime) -> None:
    """A batch that fails is halved until the schedule at fault stands alone."""
    try:
        with transaction.atomic():
            _fire(list(Schedule.objects.filter(pk__in=keys)), now)
    except CONNECTION_ERRORS:
        raise
    except Exception as error:
        if len(keys) > 1:
            _fire_or_flag(keys[: len(keys) // 2], now)
            _fire_or_flag(keys[len(keys) // 2 :], now)
            return
        log.error("Schedule %s could not fire.", keys[0], exc_info=not isinstance(error, Refusal))
        cause = error if isinstance(error, Refusal) else f"{type(error).__name__}. See the clock's log."
        autopause.pause(keys[0], f"It was paused because it could not fire: {cause}")


def _fire(schedules: list[Schedule], now: datetime) -> None:
    unfinished = _unfinished(schedules)
    due = {schedule: occurrences.due(schedule, now) for schedule in schedules}
    latest = [runs[-1] for runs in due.values()]
    for schedule, run in zip(schedules, latest, strict=True):
        if run.active:
            occurrences.check_overlap(run, schedule.overlap, unfinished[schedule.pk])
    for target, runs in _by_target(latest):
        target.shape(runs)
    Run.objects.bulk_create([run for runs in due.values() for run in runs], batch_size=BATCH)
    for target, runs in _by_target(latest):
        target.fired(runs)
    for schedule, run in zip(schedules, latest, strict=True):
        schedule.runs_fired += run.active
        schedule.last_due_at = run.scheduled_for
        schedule.next_fire_at = schedule.fire_after(run.scheduled_for)
    _advance(schedules)
    for schedule, runs in due.items():
        _report_misses(schedule, runs)
    periodic.count_fires((schedule for schedule, runs in due.items() if runs[-1].active), now)
    periodic.disable(schedule for schedule in schedules if not schedule.next_fire_at)


def _unfinished(schedules: list[Schedule]) -> defaultdict[int | None, list[Run]]:
    """A run whose command was interrupted waits for its user, perhaps for ever, so it is in no one's way."""
    attended = {lease.run_id for lease in leases.survey(Lease.objects.filter(run__attended=True))[0]}
    found = defaultdict(list)
    active = Run.objects.filter(
        schedule__in=[schedule.pk for schedule in schedules], status__in=ACTIVE, ending=""
    )
    for run in active.only("schedule", "status", "attended"):
        if not run.attended or run.pk in attended:
            found[run.schedule_id].append(run)
    return found


def _by_target(runs: list[Run]) -> Iterator[tuple[Target[object], list[Run]]]:
    for kind in {run.kind for run in runs if run.active}:
        yield TARGETS[kind], [run for run in runs if run.active and run.kind == kind]


def _report_misses(schedule: Schedule, runs: list[Run]) -> None:
    """One event for a stretch of downtime, however many occurrences it cost."""
    if missed := [run for run in runs if run.status == Status.MISSED]:
        since = missed[0].scheduled_for
        what = "its run of" if len(missed) == 1 else "its runs from"
        message = f'The schedule "{schedule}" missed {what} {since.isoformat()}.\n{missed[-1].reason}'
        data = {
            "schedule": schedule.key,
            "run": str(missed[-1].pk),
            "since": since,
            "caught_up": runs[-1].active,
        }
        emit(schedule.workspace, Kind.RUN_MISSED, message, data, path=schedule.page)


def _advance(schedules: list[Schedule]) -> None:
    """`bulk_update` takes several times as long, in building its statement."""
    adapt = connection.ops.adapt_datetimefield_value
    rows = [(adapt(row.next_fire_at), adapt(row.last_due_at), row.runs_fired, row.pk) for row in schedules]
    with connection.cursor() as cursor:
        cursor.executemany(_ADVANCE, rows)
