"""The home page's answer to "is it running"."""

from collections.abc import Iterator

from everdict.admin.home import Concern, Panel, on_home
from everdict.admin.pages import url
from everdict.admin.visits import Visit
from schedules import queue
from schedules.admin.schedules import MOST_CONCERNS, troubled
from schedules.section import SCHEDULES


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
    yield from troubled(schedules)
