"""Five-field cron, read as Debian's cron reads it. croniter expands the fields and finds the days."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from everdict.errors import Invalid, suggestion
from schedules.recurrence.timetable import SEARCH_YEARS
from schedules.recurrence.zones import Times

FIELDS = {
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day of the month": "1 to 31, or L for the last",
    "month": "1 to 12, or JAN to DEC",
    "weekday": "0 to 7, SUN to SAT, 1#2 for the second Monday, or 5L for the last Friday",
}
NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Cron:
    minute: str
    hour: str
    day: str
    month: str
    weekday: str
    times: Times

    @property
    def periodic(self) -> bool:
        return self.minute.startswith("*") or self.hour.startswith("*")

    @property
    def either_day(self) -> bool:
        """`0 9 1 * 1` means the 1st or a Monday. Both must hold only when one starts with a star."""
        return not (self.day.startswith("*") or self.weekday.startswith("*"))

    def days(self, first: date) -> Iterator[tuple[date, Times]]:
        # One search per alternative: croniter cannot mix `1#2` with plain weekdays or days.
        searches = [(self.day, "*")] if self.either_day else []
        searches += [("*" if self.either_day else self.day, term) for term in self.weekday.split(",")]
        while found := [hit for day, term in searches if (hit := _next_day(day, self.month, term, first))]:
            yield min(found), self.times
            first = min(found) + timedelta(days=1)

    def describe(self) -> str:
        from cron_descriptor import DescriptionTypeEnum as Part
        from cron_descriptor import ExpressionDescriptor

        def words(part: int, weekday: str = "*") -> str:
            text = f"{self.minute} {self.hour} {self.day} {self.month} {weekday}".upper()
            descriptor = ExpressionDescriptor(text, locale_code="en_US", use_24hour_time_format=True)
            return str(descriptor.get_description(part)).strip(", ").removeprefix("only ")

        # The library words a list that holds `#` or `L` wrongly, and never says "or".
        terms = self.weekday.split(",") if re.search("[#l]", self.weekday) else [self.weekday]
        day = "" if self.day == "*" else words(Part.DAYOFMONTH)
        weekday = "" if self.weekday == "*" else " and ".join(words(Part.DAYOFWEEK, term) for term in terms)
        days = (" or " if self.either_day else ", but only ").join(filter(None, (day, weekday)))
        usual = "" if self.hour.startswith("*") else "every day"
        month = "" if self.month == "*" else words(Part.MONTH)
        times = words(Part.TIMEOFDAY).removesuffix(", every hour")
        sentence = ", ".join(filter(None, (times, days or usual, month)))
        return sentence[0].upper() + sentence[1:]


@lru_cache(maxsize=16384)
def read_cron(text: str) -> Cron:
    fields = [_tidy(field) for field in _split(text)]
    minutes, hours, days, months, _ = (_values(position, field) for position, field in enumerate(fields))
    minute, hour, day, month, weekday = fields
    cron = Cron(minute, hour, day, month, weekday, _times(hours, minutes))
    if not cron.either_day and all(isinstance(value, int) for value in days + months):
        leap_year = 2000
        if min(days) > max(calendar.monthrange(leap_year, number)[1] for number in months):
            names = " and ".join(calendar.month_name[number] for number in months)
            verb = "has" if len(months) == 1 else "have"
            raise Invalid(f'"{text}" never fires: {names} {verb} no day {min(days)}.', "cron")
    return cron


def _split(text: str) -> list[str]:
    plain = text.strip().lower()
    if plain.startswith("@") and plain not in NICKNAMES:
        raise Invalid(f'"{text}" is not a cron nickname. {suggestion(plain, NICKNAMES)}', "cron")
    if "freq=" in plain:
        raise Invalid(f'"{text}" is an RRULE. Give it as rrule instead.', "cron")
    fields = NICKNAMES.get(plain, plain).split()
    if len(fields) != len(FIELDS):
        extra = " Seconds and years are not supported." if len(fields) > len(FIELDS) else ""
        raise Invalid(
            f'"{text}" needs five fields ({", ".join(FIELDS)}) but has {len(fields)}.{extra}', "cron"
        )
    return fields


def _tidy(field: str) -> str:
    """Respell what croniter misreads: it takes `9-9` for every value, and knows `5L` only as `L5`."""
    field = re.sub(r"\b0*(\w+)-0*\1\b(/[1-9]\d*)?", r"\1", field)
    return re.sub(r"\b([0-7])l\b", r"l\1", "*" if field == "?" else field)


@lru_cache(maxsize=4096)
def _values(position: int, field: str) -> tuple[Any, ...]:
    from croniter import croniter

    name, allowed = list(FIELDS.items())[position]
    if re.search(r"\b[rh]\b", field):
        raise Invalid(
            f'The {name} "{field}" asks for a random time. Give a fixed one, and set jitter.', "cron"
        )
    values: list[Any] = []
    for term in field.split(","):
        try:
            expanded, _ = croniter.expand(" ".join(term if at == position else "*" for at in range(5)))
        except ValueError:
            raise Invalid(f'"{field}" is not a valid {name}. Use {allowed}.', "cron") from None
        values += expanded[position]
    return tuple(dict.fromkeys(values))


@lru_cache(maxsize=4096)
def _times(hours: tuple[Any, ...], minutes: tuple[Any, ...]) -> Times:
    return tuple(
        hour * 3600 + minute * 60
        for hour in (range(24) if "*" in hours else sorted(hours))
        for minute in (range(60) if "*" in minutes else sorted(minutes))
    )


@lru_cache(maxsize=16384)
def _next_day(day: str, month: str, weekday: str, first: date) -> date | None:
    from croniter import CroniterBadDateError, croniter

    eve = datetime.combine(first - timedelta(days=1), time(12))
    search = croniter(
        f"0 0 {day} {month} {weekday}", eve, day_or=False, max_years_between_matches=SEARCH_YEARS
    )
    try:
        return search.get_next(datetime).date()
    except CroniterBadDateError:
        return None
