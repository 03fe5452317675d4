"""When a schedule fires: a cron expression, an RRULE or one moment, read in an IANA zone."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from everdict.errors import Invalid
from schedules.recurrence.cron import read_cron
from schedules.recurrence.rrule import read_rrule
from schedules.recurrence.timetable import SEARCH_YEARS, Once, Timetable, check_year
from schedules.recurrence.zones import zone_named

LONGEST_TEXT = 1000


class Tally(NamedTuple):
    fires: int
    latest: datetime | None


@dataclass(frozen=True)
class Recurrence:
    """With none of `cron`, `rrule` and `at`, the schedule is fired by hand only.

    `anchor` is when the timing was set. An RRULE without DTSTART takes its phase from it and first
    fires after it, never at it: saving a schedule does not start a run.
    """

    cron: str = ""
    rrule: str = ""
    at: datetime | None = None
    timezone: str = "UTC"
    anchor: datetime = field(kw_only=True)

    def check(self) -> None:
        """Refuse a timing that cannot be read, or that has no fire after the anchor."""
        given = [name for name in ("cron", "rrule", "at") if getattr(self, name)]
        if len(given) > 1:
            raise Invalid(f"Give only one of cron, rrule and at, not {' and '.join(given)}.", given[1])
        for name in ("cron", "rrule", "timezone"):
            if len(getattr(self, name)) > LONGEST_TEXT:
                raise Invalid(f"This is longer than the limit of {LONGEST_TEXT} characters.", name)
        for moment in filter(None, (self.at, self.anchor)):
            check_year(moment, "at" if moment is self.at else "")
        if self.after(self.anchor) or not given:
            return
        now = self.anchor.astimezone(zone_named(self.timezone)).isoformat(timespec="seconds")
        if self.at:
            raise Invalid(f"{self.at.isoformat()} is in the past: it is now {now}. Give a later time.", "at")
        if re.search("COUNT=|UNTIL=", self.rrule.upper()):
            cause = f"never fires again: it has no time left after {now}. Check its COUNT or UNTIL"
        else:
            cause = f"never fires: no time in the next {SEARCH_YEARS} years matches all its parts"
        raise Invalid(f'"{self.cron or self.rrule}" {cause}.', given[0])

    def after(self, moment: datetime) -> datetime | None:
        """The first fire strictly after `moment`, in UTC."""
        timing = self._timing()
        return _in_utc(timing.after(moment.timestamp())) if timing else None

    def preview(self, after: datetime, count: int) -> list[datetime]:
        """The next `count` fires, or as many as are left."""
        fires: list[datetime] = []
        while len(fires) < count and (fire := self.after(fires[-1] if fires else after)):
            fires.append(fire)
        return fires

    def tally(self, after: datetime, until: datetime) -> Tally:
        """How many fires lie after `after` and up to `until`, and the latest. It takes one step per day."""
        timing = self._timing()
        fires, latest = timing.tally(after.timestamp(), until.timestamp()) if timing else (0, None)
        return Tally(fires, _in_utc(latest))

    def describe(self) -> str:
        timing = self._timing()
        return f"{timing.describe()} ({timing.zone.key})" if timing else "By hand only"

    def _timing(self) -> Timetable | Once | None:
        zone = zone_named(self.timezone)
        if self.cron:
            return Timetable(read_cron(self.cron), zone)
        if self.rrule:
            return read_rrule(self.rrule, zone, self.anchor.timestamp())
        return Once(self.at, zone) if self.at else None


def _in_utc(instant: float | None) -> datetime | None:
    return None if instant is None else datetime.fromtimestamp(instant, UTC)
