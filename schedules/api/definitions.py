"""/schedules."""

from datetime import datetime
from typing import Annotated, Any

from django.utils import timezone
from msgspec import Meta, Struct

from everdict.api import Call, Page, Paging, Reply, endpoint, page, route
from everdict.api.sections import Changes, create, created
from everdict.errors import Invalid
from everdict.specs import Spec, Verbatim
from everdict.workspaces.access import Role
from schedules import editing, results, runs
from schedules.api.runs import RunFilter, RunObject, page_of_runs
from schedules.recurrence import Recurrence
from schedules.recurrence.timetable import check_year
from schedules.recurrence.zones import in_utc
from schedules.section import SCHEDULES


class ScheduleObject(Struct):
    """The schedule as it would be written, and these."""

    id: str
    name: str
    kind: str
    enabled: bool
    state: str
    description: str
    pause_reason: str | None
    next_fire_at: datetime | None
    runs_fired: int
    project: str | None
    created_at: datetime


class ScheduleFilter(Paging):
    name: str | None = None
    kind: str | None = None
    lane: str | None = None
    project: str | None = None
    enabled: bool | None = None


class Timing(Spec):
    """`after` is now unless given. A time without an offset is read in `timezone`."""

    cron: str = ""
    rrule: str = ""
    at: datetime | None = None
    timezone: str = "UTC"
    after: datetime | None = None
    count: Annotated[int, Meta(ge=1, le=1000)] = 5


class Preview(Struct):
    fires: list[datetime]
    description: str


@endpoint(Role.VIEWER)
def list_schedules(call: Call, query: ScheduleFilter) -> Page[ScheduleObject]:
    """List the schedules, newest first."""
    filters = {name: getattr(query, name) for name in ("name", "kind", "lane", "project", "enabled")}
    return page(
        call, query, SCHEDULES.rows(call.workspace), lambda rows: map(SCHEDULES.show, rows), **filters
    )


@endpoint(Role.MEMBER, 201, 200, takes=SCHEDULES.spec_type, gives=ScheduleObject)
def create_schedule(call: Call, body: Verbatim) -> Reply:
    """Create a schedule. The status is 200 if it exists already with the same content."""
    saved = create(SCHEDULES, call.actor, body)
    return created(saved, SCHEDULES.show(saved.row))


@endpoint(Role.VIEWER)
def preview(call: Call, body: Timing) -> Preview:
    """Show when a timing would fire. Nothing is stored."""
    if not (body.cron or body.rrule or body.at):
        raise Invalid("give one of cron, rrule and at.")
    check_year(after := body.after or timezone.now(), "after")
    after = in_utc(after, body.timezone)
    recurrence = Recurrence(body.cron, body.rrule, body.at, body.timezone, anchor=after)
    recurrence.check()
    return Preview(recurrence.preview(after, body.count), recurrence.describe())


@endpoint(Role.VIEWER, gives=ScheduleObject)
def show_schedule(call: Call, name: str) -> Any:
    """Show a schedule, found by its id or its name."""
    return SCHEDULES.show(SCHEDULES.get(call.workspace, name))


@endpoint(Role.MEMBER, gives=ScheduleObject)
def change_schedule(call: Call, name: str, body: Changes) -> Any:
    """Change the given keys. `{"enabled": false}` pauses the schedule."""
    return SCHEDULES.show(editing.update(call.actor, SCHEDULES.get(call.workspace, name), body))


@endpoint(Role.MEMBER, 204)
def delete_schedule(call: Call, name: str) -> None:
    """Delete a schedule. Its runs stay."""
    editing.delete(call.actor, SCHEDULES.get(call.workspace, name))


@endpoint(Role.MEMBER, 202, gives=RunObject)
def fire(call: Call, name: str) -> Any:
    """Run a schedule now, whatever its timing."""
    schedule = SCHEDULES.get(call.workspace, name)
    return results.show(runs.fire(call.actor, schedule, idempotency_key=call.idempotency_key))


@endpoint(Role.VIEWER)
def list_runs(call: Call, name: str, query: RunFilter) -> Page[RunObject]:
    """List a schedule's runs, newest first, skipped and missed ones included. They outlive the schedule."""
    schedule = SCHEDULES.get(call.workspace, name, deleted=True)
    return page_of_runs(call, query, runs.of(call.workspace).filter(schedule=schedule))


urlpatterns = [
    route("schedules", get=list_schedules, post=create_schedule),
    route("schedules/preview", post=preview),
    route("schedules/<name>", get=show_schedule, patch=change_schedule, delete=delete_schedule),
    route("schedules/<name>/fire", post=fire),
    route("schedules/<name>/runs", get=list_runs),
]
