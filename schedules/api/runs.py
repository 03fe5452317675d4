"""/runs."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db.models import QuerySet
from msgspec import Meta, Struct

from everdict.api import Call, Page, Paging, endpoint, page, route
from everdict.workspaces.access import Role
from schedules import results, runs
from schedules.models import Run, Status, Trigger

Moment = Annotated[datetime, Meta(tz=True)]
StatusName: Any = Literal[tuple(Status.values)]
TriggerName: Any = Literal[tuple(Trigger.values)]


class RunObject(Struct):
    """Each kind of work adds its result, such as `scorecard` and `diff`, or `report`."""

    id: str
    schedule: str | None
    kind: str
    lane: str
    trigger: TriggerName
    status: StatusName
    reason: str | None
    scheduled_for: datetime
    started_at: datetime | None
    finished_at: datetime | None
    progress: results.Progress | None


class RunFilter(Paging):
    status: list[StatusName] = []
    trigger: TriggerName | None = None
    kind: str | None = None
    lane: str | None = None
    since: Moment | None = None
    until: Moment | None = None


def page_of_runs(call: Call, query: RunFilter, rows: QuerySet[Run]) -> Page[RunObject]:
    equal = {"trigger": query.trigger, "kind": query.kind, "lane": query.lane, "status__in": query.status}
    span = {"scheduled_for__gte": query.since, "scheduled_for__lt": query.until}
    return page(call, query, rows, results.show_all, "-created_at", **equal, **span)


@endpoint(Role.VIEWER)
def list_runs(call: Call, query: RunFilter) -> Page[RunObject]:
    """List the runs, newest first."""
    return page_of_runs(call, query, runs.of(call.workspace))


@endpoint(Role.VIEWER, gives=RunObject)
def show_run(call: Call, run_id: str) -> Any:
    """Show a run, with its progress or its result."""
    return results.show(runs.find(call.workspace, run_id))


@endpoint(Role.MEMBER, gives=RunObject)
def cancel_run(call: Call, run_id: str) -> Any:
    """Cancel a run. One that is being worked on ends within seconds."""
    return results.show(runs.cancel(call.actor, runs.find(call.workspace, run_id)))


@endpoint(Role.MEMBER, 202, gives=RunObject)
def retry_run(call: Call, run_id: str) -> Any:
    """Continue a run that ended early or with errors, without paying again for what it measured."""
    return results.show(runs.retry(call.actor, runs.find(call.workspace, run_id)))


urlpatterns = [
    route("runs", get=list_runs),
    route("runs/<run_id>", get=show_run),
    route("runs/<run_id>/cancel", post=cancel_run),
    route("runs/<run_id>/retry", post=retry_run),
]
