"""The stretch of time that a view covers."""

import re
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from msgspec import Struct

from everdict.errors import Invalid, within

YEARS = range(1970, 3000)
_AGO = re.compile(r"-([0-9]{1,5})([hdw])")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


class Period(Struct, frozen=True):
    """From `start`, or the very beginning, up to but not including `end`."""

    start: datetime | None
    end: datetime

    def previous(self) -> "Period":
        assert self.start
        return Period(self.start - (self.end - self.start), self.start)

    def describe(self, zone: tzinfo) -> str:
        end = f"{self.end.astimezone(zone):%Y-%m-%d %H:%M} {zone}"
        return f"{self.start.astimezone(zone):%Y-%m-%d %H:%M} to {end}" if self.start else f"up to {end}"


def resolve(start: str | None, end: str | None, now: datetime, zone: tzinfo) -> Period:
    """A date stands for its whole day, at either end."""
    with within("from"):
        first = _moment(start, now, zone, days_later=0) if start else None
    with within("to"):
        last = _moment(end or "now", now, zone, days_later=1)
    if first and end and first >= last:
        raise Invalid(f'"{start}" is not before "{end}". Swap the two.', "from")
    return Period(first and min(first, last), last)


def _moment(text: str, now: datetime, zone: tzinfo, days_later: int) -> datetime:
    try:
        if text == "now":
            moment = now
        elif ago := _AGO.fullmatch(text):
            moment = now.astimezone(UTC) - int(ago[1]) * _UNITS[ago[2]]
        elif len(text) <= len("2030-01-31"):
            moment = datetime.combine(date.fromisoformat(text) + timedelta(days_later), time())
        else:
            moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise Invalid(
            f'"{text}" is not a time. Write -12h, -30d, -4w, now, 2030-01-31 or 2030-01-31T09:00:00+01:00.'
        ) from None
    if moment.year not in YEARS:
        raise Invalid(f'"{text}" lies outside the years {YEARS[0]} to {YEARS[-1]}.')
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
