"""Calendar periods, in UTC like the daily sums that they are made of."""

from calendar import monthrange
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, NamedTuple

Unit = Literal["day", "week", "month"]


class Period(NamedTuple):
    first: date
    last: date

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time(), UTC)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.last + timedelta(days=1), time(), UTC)


def around(now: datetime, unit: str) -> Period:
    """A week starts on Monday."""
    today = now.astimezone(UTC).date()
    if unit == "month":
        return Period(today.replace(day=1), today.replace(day=monthrange(today.year, today.month)[1]))
    if unit == "week":
        monday = today - timedelta(days=today.weekday())
        return Period(monday, monday + timedelta(days=6))
    return Period(today, today)
