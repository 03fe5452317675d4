"""The home page's answer to "is it running"."""

from collections.abc import Iterator

from everdict.admin.home import Concern, Panel, on_home
from everdict.admin.pages import url
from everdict.admin.visits import Visit
from schedules import queue
from schedules.admin.schedules import with_latest
from schedules.models import ACTIVE, Run, Status
from schedules.section import SCHEDULES

MOST_CONCERNS = 50

_TROUBLES = {Status.FAILED: "failed", Status.INCOMPLETE: "is incomplete", Status.MISSED: "was missed"}


@on_home
def lanes(visit: Visit) -> Iterator[Concern | Panel]:
    snapshot = queue.snapshot(visit.workspace)
    if snapshot.clock.problem and any(lane.upcoming for lane in snapshot.lanes):
        yield Concern("Clock", snapshot.clock.problem, "#queue", severe=True)
    yield from (Concern("Workers", lane.problem, "#queue", True) for lane in snapshot.lanes if lane.problem)
    yield Panel(20, "schedules/queue.html", {"queue": snapshot})


@on_home
def troubled_schedules(visit: Visit) -> Iterator[Concern]:
    schedules = SCHEDULES.rows(visit.workspace)
    stopped = schedules.filter(enabled=False, failures__gt=0).exclude(pause_reason="")
    for schedule in stopped[:MOST_CONCERNS]:
        yield Concern(
            schedule.name, f"It is paused. {schedule.pause_reason}", url("schedule", schedule.key), True
        )
    ended = Run.objects.exclude(status__in=(*ACTIVE, Status.SKIPPED, Status.CANCELED))
    latest = with_latest(schedules.filter(enabled=True), ended).values("latest")
    bad = Run.objects.filter(pk__in=latest, status__in=_TROUBLES, healthy=False).select_related("schedule")
    for run in bad.order_by("-created_at")[:MOST_CONCERNS]:
        problem = f"Its last run {_TROUBLES[Status(run.status)]}. {run.reason}"
        yield Concern(str(run.schedule), problem, url("run", run.pk), run.status == Status.FAILED)
