"""The days and times that an RRULE picks.

dateutil walks a rule from its start, and on to the year 9999 when nothing matches. So it is asked only
which days of one year pass the BY parts, and INTERVAL is arithmetic: no search depends on a rule's age.
"""

from collections.abc import Iterator
from datetime import MAXYEAR, date, datetime, time, timedelta
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

from schedules.recurrence.rule_parts import DayFilter, Numbers, Parts
from schedules.recurrence.timetable import LAST_YEAR, SEARCH_YEARS
from schedules.recurrence.words import rule_in_words
from schedules.recurrence.zones import Times


class Rule(Struct, frozen=True):
    parts: Parts

    @property
    def periodic(self) -> bool:
        return self.parts.within_day and self.parts.step_minutes <= 60 and not self.parts.hours

    def days(self, first: date) -> Iterator[tuple[date, Times]]:
        search = self._short_periods if self.parts.within_day else self._long_periods
        since = None
        # One search covers SEARCH_YEARS. Another follows only if it found something.
        while since != first:
            since = first
            for day, times in search(since):
                if times and day >= first:
                    yield day, times
                    first = day + timedelta(days=1)

    def describe(self) -> str:
        return rule_in_words(self.parts)

    def _short_periods(self, first: date) -> Iterator[tuple[date, Times]]:
        parts = self.parts
        start = parts.start.hour * 60 + (parts.start.minute if parts.frequency == "MINUTELY" else 0)
        hours, minutes, step = parts.hours or tuple(range(24)), parts.minutes, parts.step_minutes
        offsets: Numbers = (0,)
        if parts.frequency == "HOURLY":
            offsets, minutes = minutes, ()
        offsets = tuple(offsets[index] for index in _positions(parts.positions, len(offsets)))
        for day in _candidates(parts.days, first):
            phase = (start - (day - parts.start.date()).days * 1440) % step
            if phase < 1440:
                yield day, _steps(phase, step, hours, minutes, offsets, parts.second)

    def _long_periods(self, first: date) -> Iterator[tuple[date, Times]]:
        parts = self.parts
        times = _steps(0, 60, parts.hours, (), parts.minutes, parts.second)
        origin = self._period(parts.start.date())
        # BYSETPOS counts from the beginning of the period, which may lie before `first`.
        reach = {"DAILY": 0, "WEEKLY": 6, "MONTHLY": 30, "YEARLY": 365}[parts.frequency]
        since = first - timedelta(days=reach if parts.positions else 0)
        for period, group in groupby(_candidates(parts.days, since), self._period):
            if (period - origin) % parts.interval:
                continue
            if not parts.positions:
                yield from ((day, times) for day in group)
                continue
            days = list(group)
            chosen = _positions(parts.positions, len(days) * len(times))
            for index, picks in groupby(chosen, lambda position: position // len(times)):
                yield days[index], tuple(times[position % len(times)] for position in picks)

    def _period(self, day: date) -> int:
        match self.parts.frequency:
            case "YEARLY":
                return day.year
            case "MONTHLY":
                return day.year * 12 + day.month
            case "WEEKLY":
                return (day.toordinal() - 1 - self.parts.days.week_start) // 7
            case _:
                return day.toordinal()


@lru_cache(maxsize=1024)
def _positions(wanted: Numbers, size: int) -> Numbers:
    """The indexes that BYSETPOS keeps of a period's `size` candidates."""
    if not wanted:
        return tuple(range(size))
    return tuple(sorted({at - 1 if at > 0 else size + at for at in wanted if abs(at) <= size}))


@lru_cache(maxsize=4096)
def _steps(phase: int, step: int, hours: Numbers, minutes: Numbers, offsets: Numbers, second: int) -> Times:
    """Every `step` minutes from `phase`, where the hour and minute are allowed, plus each offset."""
    return tuple(
        (at + offset) * 60 + second
        for at in range(phase, 1440, step)
        if at // 60 in hours and (not minutes or at % 60 in minutes)
        for offset in offsets
    )


def _candidates(wanted: DayFilter, first: date) -> Iterator[date]:
    for year in range(first.year, min(first.year + SEARCH_YEARS + 1, LAST_YEAR) + 1):
        yield from (day for day in _days_of(wanted, year) if day >= first)


@lru_cache(maxsize=1024)
def _days_of(wanted: DayFilter, year: int) -> tuple[date, ...]:
    from dateutil.rrule import YEARLY, rrule, weekday

    weekdays = [weekday(day, nth or None) for nth, day in wanted.weekdays or [(0, day) for day in range(7)]]
    # In one rule, dateutil would demand both a plain and a numbered weekday of the same day.
    kinds = [day for day in weekdays if day.n], [day for day in weekdays if not day.n]
    found = {
        moment.date()
        for kind in filter(None, kinds)
        for moment in rrule(
            YEARLY,
            dtstart=datetime.combine(date(year, 1, 1), time()),
            interval=MAXYEAR,
            wkst=wanted.week_start,
            bymonth=wanted.months or None,
            byweekno=wanted.weeks or None,
            byyearday=wanted.year_days or None,
            bymonthday=wanted.month_days or None,
            byweekday=kind,
        )
    }
    return tuple(sorted(found))
