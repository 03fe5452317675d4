"""Schedules: their list, their history and their buttons."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpResponse

from everdict.admin.home import Concern
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from everdict.errors import Refusal
from schedules import editing, runs
from schedules.admin.kinds import KINDS, lines
from schedules.admin.runs import history
from schedules.models import ACTIVE, Run, Schedule, Status
from schedules.recurrence.zones import zone_named
from schedules.section import SCHEDULES

COMING = 5
MOST_CONCERNS = 50

_TROUBLES = {Status.FAILED: "failed", Status.INCOMPLETE: "is incomplete", Status.MISSED: "was missed"}

menu("", 10, "Schedules", "schedule", "schedules")


def with_latest(schedules: QuerySet[Schedule], among: QuerySet[Run]) -> QuerySet[Any]:
    latest = among.filter(schedule=OuterRef("pk")).order_by("-created_at").values("pk")[:1]
    return schedules.annotate(latest=Subquery(latest))


def troubled(schedules: QuerySet[Schedule]) -> Iterator[Concern]:
    ended = Run.objects.exclude(status__in=(*ACTIVE, Status.SKIPPED, Status.CANCELED))
    latest = with_latest(schedules.filter(enabled=True, deleted_at=None), ended).values("latest")
    bad = Run.objects.filter(pk__in=latest, status__in=_TROUBLES, healthy=False).select_related("schedule")
    for run in bad.order_by("-created_at")[:MOST_CONCERNS]:
        problem = f"Its last run {_TROUBLES[Status(run.status)]}. {run.reason}"
        yield Concern(str(run.schedule), problem, url("run", run.pk), run.status == Status.FAILED)


def coming(schedule: Schedule) -> list[tuple[datetime, str]]:
    """The next fires, each also as the clocks of the schedule's zone will show it."""
    zone = zone_named(schedule.timezone)
    return [(fire, f"{fire.astimezone(zone):%a %d %b %Y, %H:%M %Z}") for fire in schedule.coming(COMING)]


@page("schedules/", "schedules")
def list_schedules(visit: Visit) -> HttpResponse:
    rows = SCHEDULES.rows(visit.workspace).filter(name__icontains=visit.asked("q")).order_by("name")
    paged = visit.paged(with_latest(rows, Run.objects.all()))
    latest = {
        line.run.schedule_id: line for line in lines(Run.objects.filter(pk__in=[row.latest for row in paged]))
    }
    listed = [(SCHEDULES.show(row), latest.get(row.pk)) for row in paged]
    return render(visit, "schedules/schedules.html", "Schedules", page=paged, listed=listed)


@page("schedules/<key>/", "schedule")
def show_schedule(visit: Visit, key: str) -> HttpResponse:
    schedule = SCHEDULES.get(visit.workspace, key, deleted=True)
    try:
        fires = coming(schedule)
    except Refusal:
        fires = []  # Its description says what is wrong.
    return render(
        visit,
        "schedules/schedule.html",
        schedule.name,
        schedule=SCHEDULES.show(schedule),
        fires=fires,
        facts=schedule.payload.items(),
        panel=KINDS[schedule.kind].panel(visit, schedule),
        **history(visit, runs.of(visit.workspace).filter(schedule=schedule)),
    )


@action("schedules/<key>/fire/", "schedule-fire")
def fire(visit: Visit, key: str) -> Done:
    return Done("", url("run", runs.fire(visit.actor, SCHEDULES.get(visit.workspace, key)).pk))


@action("schedules/<key>/pause/", "schedule-pause")
def pause(visit: Visit, key: str) -> Done:
    return Done(f"{editing.pause(visit.actor, SCHEDULES.get(visit.workspace, key))} is paused.")


@action("schedules/<key>/resume/", "schedule-resume")
def resume(visit: Visit, key: str) -> Done:
    return Done(f"{editing.resume(visit.actor, SCHEDULES.get(visit.workspace, key))} is resumed.")


@action("schedules/<key>/delete/", "schedule-delete")
def delete(visit: Visit, key: str) -> Done:
    editing.delete(visit.actor, schedule := SCHEDULES.get(visit.workspace, key))
    return Done(f"{schedule} was deleted. Its runs are kept.", url("schedules"))
