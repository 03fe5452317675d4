"""What is running, waiting and next in each lane, and whether anything is there to do it."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import QuerySet
from msgspec import Struct

from everdict.workspaces.models import Workspace
from schedules import presence, results
from schedules.engine import leases
from schedules.models import ACTIVE, Lease, Run, Schedule
from schedules.results import Progress

MOST_LISTED = 50


class ActiveRun(Struct, frozen=True):
    id: UUID
    schedule: str | None
    kind: str
    trigger: str
    scheduled_for: datetime
    started_at: datetime | None
    progress: Progress
    note: str | None


class Upcoming(Struct, frozen=True):
    schedule: str
    name: str
    kind: str
    next_fire_at: datetime


class Lane(Struct, frozen=True):
    """`queued` and `upcoming` hold the first few, and their totals count them all."""

    name: str
    workers: int
    running: list[ActiveRun]
    queued: list[ActiveRun]
    queued_total: int
    upcoming: list[Upcoming]
    upcoming_total: int
    problem: str | None


class ClockState(Struct, frozen=True):
    alive: bool
    last_tick: datetime | None
    problem: str | None


class Queue(Struct, frozen=True):
    clock: ClockState
    lanes: list[Lane]


def snapshot(workspace: Workspace) -> Queue:
    active = Run.objects.filter(workspace=workspace, status__in=ACTIVE)
    leased = {lease.run_id for lease in leases.survey(Lease.objects.filter(run__workspace=workspace))[0]}
    planned = Schedule.objects.filter(workspace=workspace, next_fire_at__isnull=False)
    workers = presence.live(presence.Part.WORKER)
    names = {
        "default",
        *active.values_list("lane", flat=True).distinct(),
        *planned.values_list("lane", flat=True).distinct(),
    }
    names |= {lane for worker in workers for lane in worker.lanes} - {presence.EVERY_LANE}
    return Queue(
        clock(),
        [
            _lane(
                name,
                active.filter(lane=name),
                leased,
                planned.filter(lane=name),
                sum(presence.serves(worker, name) for worker in workers),
            )
            for name in sorted(names)
        ],
    )


def clock() -> ClockState:
    alive = presence.clock_alive()
    command = "celery -A everdict beat" if settings.CLUSTER else "everdict serve"
    problem = None if alive else f"No clock is running, so nothing fires. Start one: {command}"
    return ClockState(alive, presence.last_tick(), problem)


def _lane(
    name: str, active: QuerySet[Run], leased: set[UUID], planned: QuerySet[Schedule], workers: int
) -> Lane:
    runs = active.select_related("schedule").prefetch_related("leases").order_by("queued_at")
    waiting = runs.exclude(pk__in=leased)
    queued = list(waiting[:MOST_LISTED])
    ready = set(leases.runnable().filter(pk__in=[run.pk for run in queued]).values_list("pk", flat=True))
    upcoming = planned.order_by("next_fire_at").values_list("key", "name", "kind", "next_fire_at")[
        :MOST_LISTED
    ]
    problem = None
    if not workers and (upcoming or waiting.filter(attended=False).exists()):
        command = f"celery -A everdict worker -Q {name}" if settings.CLUSTER else "everdict serve"
        problem = f'The lane "{name}" has work and no worker. Start one: {command}'
    return Lane(
        name=name,
        workers=workers,
        running=[
            _listed(run, "It is stopping." if run.ending else None) for run in runs.filter(pk__in=leased)
        ],
        queued=[_listed(run, _waits_for(run, run.pk in ready)) for run in queued],
        queued_total=waiting.count(),
        upcoming=[Upcoming(key, title, kind, at) for key, title, kind, at in upcoming if at],
        upcoming_total=planned.count(),
        problem=problem,
    )


def _listed(run: Run, note: str | None) -> ActiveRun:
    schedule = run.schedule.key if run.schedule else None
    return ActiveRun(
        run.pk,
        schedule,
        run.kind,
        run.trigger,
        run.scheduled_for,
        run.started_at,
        results.progress(run),
        note,
    )


def _waits_for(run: Run, ready: bool) -> str:
    if run.attended:
        return "Its command was interrupted. Run that again to continue it, or cancel it."
    if ready:
        return "It waits for a worker."
    return "It is held until its agent is started." if run.held else "It waits for an earlier run to end."
