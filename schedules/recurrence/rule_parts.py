"""An RRULE after reading, with whatever it left unsaid filled in from its start."""

from datetime import datetime

from msgspec import Struct

Numbers = tuple[int, ...]

UNITS = {
    "MINUTELY": "minute",
    "HOURLY": "hour",
    "DAILY": "day",
    "WEEKLY": "week",
    "MONTHLY": "month",
    "YEARLY": "year",
}
ALL_MONTHS = tuple(range(1, 13))


class DayFilter(Struct, frozen=True):
    """A day must pass every part that is not empty. Weekdays count from Monday as 0."""

    months: Numbers
    weeks: Numbers
    year_days: Numbers
    month_days: Numbers
    weekdays: tuple[tuple[int, int], ...]
    """Pairs of (which, weekday). `which` is 0 for all, and counts within the month when `months` is set."""
    week_start: int


class Parts(Struct, frozen=True):
    frequency: str
    interval: int
    start: datetime
    explicit_start: bool
    days: DayFilter
    hours: Numbers
    minutes: Numbers
    second: int
    positions: Numbers
    count: int | None
    until: datetime | None

    @property
    def within_day(self) -> bool:
        return self.frequency in ("MINUTELY", "HOURLY")

    @property
    def step_minutes(self) -> int:
        return self.interval * (60 if self.frequency == "HOURLY" else 1)
