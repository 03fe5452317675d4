"""Chores as the command, the API and the admin show them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from msgspec import Struct
from msgspec.structs import asdict

from chores.definitions.spec import ChoreSpec, location
from chores.models import Chore
from schedules.models import ACTIVE, Run, Schedule, Status


class LastRun(Struct):
    id: UUID
    status: str
    reason: str | None
    finished_at: datetime | None


class ShownChore(Struct, kw_only=True):
    """While `error` is set, the settings are those of the last definition that could be read."""

    name: str
    status: str
    title: str
    schedule: str | None
    timezone: str
    enabled: bool
    timeout: float
    on: list[str]
    body: str
    last_run: LastRun | None
    next_fire_at: datetime | None
    location: str
    error: str | None


def runs_of(chore: Chore) -> QuerySet[Run]:
    return Run.objects.filter(schedule=chore.schedule_id).order_by("-created_at")


def show(chore: Chore) -> ShownChore:
    return show_all([chore])[0]


def show_all(chores: Sequence[Chore]) -> list[ShownChore]:
    """Three queries, each of which takes one index lookup per chore however long its history is."""
    keys = [chore.schedule_id for chore in chores]
    ended = Run.objects.filter(schedule=OuterRef("pk")).exclude(status__in=[*ACTIVE, Status.SKIPPED])
    latest = Subquery(ended.order_by("-created_at").values("pk")[:1])
    schedules = list(Schedule.objects.filter(pk__in=keys).values_list("pk", "next_fire_at", latest))
    last_runs = Run.objects.only("status", "reason", "finished_at").in_bulk(
        [row[2] for row in schedules if row[2]]
    )
    active = set(Run.objects.filter(status__in=ACTIVE, kind="chore").values_list("schedule", "status"))
    facts = {key: (next_fire_at, last_runs.get(last)) for key, next_fire_at, last in schedules}
    return [_show(chore, active, *facts[chore.schedule_id]) for chore in chores]


def _show(
    chore: Chore, active: set[tuple[int, str]], next_fire_at: datetime | None, last: Run | None
) -> ShownChore:
    spec = chore.definition or ChoreSpec(body="")
    statuses = {
        "running": (chore.schedule_id, Status.RUNNING) in active,
        "deleted": chore.deleted and not chore.error,
        "pending": (chore.schedule_id, Status.QUEUED) in active,
        "broken": chore.error,
        "disabled": not spec.enabled,
        "scheduled": next_fire_at,
        "waiting": spec.events,
        "canceled": last and last.status == Status.CANCELED,
        "failed": last and last.status != Status.SUCCEEDED,
    }
    settings: dict[str, Any] = asdict(spec) | {"on": spec.events}
    return ShownChore(
        **settings,
        name=chore.name,
        status=next((status for status, holds in statuses.items() if holds), "finished"),
        last_run=LastRun(last.pk, last.status, last.reason or None, last.finished_at) if last else None,
        next_fire_at=next_fire_at,
        location=location(chore.file, chore.line),
        error=chore.error or None,
    )
