"""What models and users send to make a session's schedules and monitors."""

from datetime import datetime
from typing import Annotated, Any, Literal

from chores.agents.task import Task
from chores.tools.tool import described
from everdict.errors import Invalid
from everdict.specs import Spec
from schedules.recurrence import Recurrence
from schedules.recurrence.timetable import check_year
from schedules.recurrence.zones import in_utc

WakeWhen = Literal["changed", "equals", "not_equals"]
Zone = Annotated[str, described("The IANA zone that the times are in, such as Asia/Seoul", max_length=64)]
Cron = Annotated[str, described("Five fields: minute, hour, day, month, weekday", max_length=200)]


class NewSchedule(Spec):
    message: Annotated[str, described("What is sent to this session, in the user's name", max_length=20_000)]
    scheduled_at: Annotated[str, described("For one fire: an ISO 8601 date and time", max_length=64)] = ""
    cron_expression: Cron = ""
    timezone: Zone = "UTC"

    def __post_init__(self) -> None:
        if not self.message.strip():
            raise Invalid("is blank. Write what should be done when the schedule fires.", "message")
        if self.scheduled_at and self.cron_expression:
            raise Invalid("Give either scheduled_at or cron_expression, not both.")
        if not (self.scheduled_at or self.cron_expression):
            raise Invalid("Give scheduled_at to fire once, or cron_expression to fire again and again.")


class NewMonitor(Spec):
    cron_expression: Cron
    tool: Annotated[str, described("The read-only tool to call on each fire", max_length=64)]
    arguments: Annotated[dict[str, Any], described("That tool's arguments")] = {}
    wake_when: Annotated[WakeWhen | None, described("When a result starts a turn. By default never")] = None
    value: Annotated[str | None, described("What equals and not_equals compare with")] = None
    message: Annotated[str, described("What to do on waking", max_length=20_000)] = ""
    timezone: Zone = "UTC"

    def __post_init__(self) -> None:
        if not self.cron_expression:
            raise Invalid("is blank. Give five fields, such as */5 * * * *.", "cron_expression")
        if (self.wake_when in ("equals", "not_equals")) != (self.value is not None):
            raise Invalid("goes with wake_when equals or not_equals, which need it.", "value")


class Probe(Task, frozen=True, kw_only=True):
    """A monitor's payload. `thread` is the monitor's own, and `text` is sent when it wakes the agent."""

    tool: str
    arguments: dict[str, Any] = {}
    wake_when: WakeWhen | None = None
    value: str | None = None


def timing(cron: str, at: str, timezone: str, now: datetime) -> dict[str, Any]:
    """A schedule's columns for a timing that will fire. Errors name the fields as the tools do."""
    try:
        moment = in_utc(_moment(at), timezone) if at else None
        Recurrence(cron=cron, at=moment, timezone=timezone, anchor=now).check()
    except Invalid as refusal:
        field = {"cron": "cron_expression", "at": "scheduled_at"}.get(refusal.field, refusal.field)
        raise Invalid(refusal.message, field) from None
    return {"cron": cron, "at": moment, "timezone": timezone, "anchor": now}


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise Invalid(f'"{text}" is not an ISO 8601 time, such as 2027-01-31T09:00:00+09:00.', "at") from None
    check_year(moment, "at")
    return moment
