"""Five-field cron, read as Debian's cron reads it. croniter expands the fields and finds the days."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from msgspec import Struct

from everdict.errors import Invalid, suggestion
from schedules.recurrence import words
from schedules.recurrence.rule_parts import Numbers
from schedules.recurrence.timetable import SEARCH_YEARS
from schedules.recurrence.zones import Times

FIELDS = {
    "minute": "0 to 59",
    "hour": "0 to 23",
    "day of the month": "1 to 31, or L for the last",
    "month": "1 to 12, or JAN to DEC",
    "weekday": "0 to 7, SUN to SAT, 1#2 for the second Monday, or 5L for the last Friday",
}
MINUTE, HOUR, DAY, MONTH, WEEKDAY = range(5)
EVERY_VALUE = range(60), range(24), range(1, 32), range(1, 13), range(7)
NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Cron(Struct, frozen=True):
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
        minutes, hours = _values(MINUTE, self.minute), _values(HOUR, self.hour)
        day, weekday = self._day_in_words(), self._weekday_in_words()
        days = (" or " if self.either_day else ", but only ").join(filter(None, (day, weekday)))
        usual = "" if self.hour.startswith("*") else "every day"
        months = words.in_months(_values(MONTH, self.month))
        return words.sentence(words.at_times(hours, minutes), days or usual, months)

    def _day_in_words(self) -> str:
        if self.day == "*":
            return ""
        days = words.on_month_days(_values(DAY, self.day))
        return days.replace("on the", "on the weekday nearest the") if "w" in self.day else days

    def _weekday_in_words(self) -> str:
        if self.weekday == "*":
            return ""
        weekdays = {
            (-1 if term.startswith("l") else int(term.partition("#")[2] or 0), (day - 1) % 7)
            for term in self.weekday.split(",")
            for day in _values(WEEKDAY, term)
        }
        return words.on_weekdays(tuple(sorted(weekdays)))


@lru_cache(maxsize=16384)
def read_cron(text: str) -> Cron:
    fields = [_tidy(field) for field in _split(text)]
    minutes, hours, days, months, _ = (_values(position, field) for position, field in enumerate(fields))
    minute, hour, day, month, weekday = fields
    cron = Cron(minute, hour, day, month, weekday, _times(hours, minutes))
    leap_year = 2000
    if not cron.either_day and min(days) > max(calendar.monthrange(leap_year, at)[1] for at in months):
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
def _values(position: int, field: str) -> Numbers:
    """The numbers that a field stands for. The last day of the month is -1."""
    from croniter import croniter

    if position == WEEKDAY and "," in field:
        return tuple({day for term in field.split(",") for day in _values(position, term)})
    name, allowed = list(FIELDS.items())[position]
    if re.search(r"\b[rh]\b", field):
        raise Invalid(
            f'The {name} "{field}" asks for a random time. Give a fixed one, and set jitter.', "cron"
        )
    try:
        expanded, _ = croniter.expand(" ".join(field if at == position else "*" for at in range(5)))
    except ValueError:
        raise Invalid(f'"{field}" is not a valid {name}. Use {allowed}.', "cron") from None
    if "*" in expanded[position]:
        return tuple(EVERY_VALUE[position])
    return tuple(sorted(value if isinstance(value, int) else -1 for value in expanded[position]))


@lru_cache(maxsize=4096)
def _times(hours: Numbers, minutes: Numbers) -> Times:
    return tuple(hour * 3600 + minute * 60 for hour in hours for minute in minutes)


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
