"""A session's schedules and monitors, as its agent and the API see them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.utils import timezone
from msgspec import Struct

from chores.sessions.spec import WakeWhen
from schedules import forecast
from schedules.models import Schedule
from schedules.targets import TARGETS


class Watching(Struct):
    tool: str
    arguments: dict[str, Any]
    wake_when: WakeWhen | None
    value: str | None


class ShownSchedule(Struct, kw_only=True):
    """`usd_per_month` goes by the session's latest turns. It is null for one fire, or with no priced turn."""

    id: str
    status: str
    enabled: bool
    message: str
    scheduled_at: datetime | None
    cron_expression: str | None
    timezone: str
    next_fire_at: datetime | None
    fires: int
    usd_per_month: float | None
    depth: int
    monitor: Watching | None


def show_all(schedules: Iterable[Schedule]) -> list[ShownSchedule]:
    return [show(schedule) for schedule in schedules]


def show(schedule: Schedule) -> ShownSchedule:
    month = forecast.quote(schedule, timezone.now()).per_month if schedule.cron else None
    task = TARGETS[schedule.kind].payload(schedule.payload)
    watching = (
        Watching(task.tool, task.arguments, task.wake_when, task.value) if schedule.kind == "probe" else None
    )
    return ShownSchedule(
        id=schedule.key,
        status={"finished": "fired", "deleted": "canceled"}.get(schedule.state, schedule.state),
        enabled=schedule.next_fire_at is not None,
        message=task.text,
        scheduled_at=schedule.at,
        cron_expression=schedule.cron or None,
        timezone=schedule.timezone,
        next_fire_at=schedule.next_fire_at,
        fires=schedule.runs_fired,
        usd_per_month=month.usd if month else None,
        depth=task.depth,
        monitor=watching,
    )
