"""Turns the days and wall-clock times of a pattern into instants, which are POSIX timestamps here."""

from bisect import bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime
from math import inf
from typing import Protocol
from zoneinfo import ZoneInfo

from msgspec import Struct

from everdict.errors import Invalid
from schedules.recurrence.zones import Times, in_utc, instants_on

FIRST_YEAR, LAST_YEAR = 1900, 2999
# The rarest real patterns, such as a fifth Monday in February, can rest for 40 years.
SEARCH_YEARS = 50

_DAWN = datetime(FIRST_YEAR, 1, 1, tzinfo=UTC).timestamp()
_DUSK = datetime(LAST_YEAR + 1, 1, 1, tzinfo=UTC).timestamp()


def check_year(moment: datetime, field: str) -> None:
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise Invalid(f"The year must be from {FIRST_YEAR} to {LAST_YEAR}, not {moment.year}.", field)


class Pattern(Protocol):
    @property
    def periodic(self) -> bool:
        """Whether it means "every so often" rather than "at this time of day".

        When the clocks change, the first follows real time and the second fires exactly once.
        """

    def days(self, first: date) -> Iterator[tuple[date, Times]]:
        """Each day that fires, from `first` on. It may give up after SEARCH_YEARS without one."""

    def describe(self) -> str: ...


class Timetable(Struct, frozen=True):
    """The first `count` fires of a pattern that lie after `opens` and up to `closes`."""

    pattern: Pattern
    zone: ZoneInfo
    opens: float = _DAWN
    closes: float = _DUSK
    count: int | None = None

    def after(self, moment: float) -> float | None:
        for midnight, times in self._fires(moment, inf):
            return midnight + times[0]
        return None

    def tally(self, after: float, until: float) -> tuple[int, float | None]:
        fires, latest = 0, None
        for midnight, times in self._fires(after, until):
            fires, latest = fires + len(times), midnight + times[-1]
        return fires, latest

    def describe(self) -> str:
        return self.pattern.describe()

    def _fires(self, after: float, until: float) -> Iterator[tuple[float, Times]]:
        """The fires in a span, a day at a time."""
        after, until = max(after, self.opens), min(until, self.closes)
        if after >= until:
            return
        if self.count is None:
            yield from self._matches(after, until)
            return
        left = self.count
        for midnight, times in self._matches(self.opens, until):
            if wanted := times[bisect_right(times, after - midnight) : left]:
                yield midnight, wanted
            if (left := left - len(times)) <= 0:
                return

    def _matches(self, after: float, until: float) -> Iterator[tuple[float, Times]]:
        for day, walls in self.pattern.days(datetime.fromtimestamp(after, self.zone).date()):
            midnight, times = instants_on(day, walls, self.zone, periodic=self.pattern.periodic)
            if midnight > until:
                return
            if times := times[bisect_right(times, after - midnight) : bisect_right(times, until - midnight)]:
                yield midnight, times
                # A gap at the end of a day moves a fire to midnight, where the next day may have its own.
                after = midnight + times[-1]


class Once(Struct, frozen=True):
    at: datetime
    zone: ZoneInfo

    @property
    def instant(self) -> float:
        return in_utc(self.at, self.zone.key).timestamp()

    def after(self, moment: float) -> float | None:
        return self.instant if self.instant > moment else None

    def tally(self, after: float, until: float) -> tuple[int, float | None]:
        return (1, self.instant) if after < self.instant <= until else (0, None)

    def describe(self) -> str:
        wall = datetime.fromtimestamp(self.instant, self.zone)
        return f"Once, on {wall:%A} {wall.date()} at {wall:%H:%M:%S}".removesuffix(":00")
