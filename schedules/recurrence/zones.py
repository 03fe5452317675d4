"""IANA zones, and what becomes of a wall-clock time on the days when the clocks change."""

from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cache, lru_cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from everdict.errors import Invalid

DAY = 86400

Times = tuple[int, ...]
"""Seconds since midnight, ascending."""


@cache
def zone_named(name: str) -> ZoneInfo:
    # ZoneInfo alone would also take "localtime", which means something else on every host.
    names = files("tzdata").joinpath("zones").read_text().split()
    if name in names:
        return ZoneInfo(name)
    spellings = {spelling.lower(): known for known in names for spelling in (known.split("/")[-1], known)}
    nearest = get_close_matches(name.strip().lower().replace(" ", "_"), spellings, n=1, cutoff=0.75)
    advice = f'Did you mean "{spellings[nearest[0]]}"?' if nearest else 'Use a name such as "Asia/Seoul".'
    raise Invalid(f'"{name}" is not an IANA time zone. {advice}', "timezone")


def instants_on(day: date, times: Times, zone: ZoneInfo, *, periodic: bool) -> tuple[float, Times]:
    """The instants at which `times` fire on `day`: a timestamp, and the real seconds after it."""
    midnight = datetime.combine(day, time(), zone)
    start = midnight.timestamp()
    end = datetime.combine(day, time(23, 59, 59, fold=1), zone).timestamp()
    if end - start == DAY - 1:
        return start, times
    return start, _across_a_change(day, times, zone, periodic)


def in_utc(moment: datetime, zone: str) -> datetime:
    """A time that a user wrote. Without an offset, it is read in `zone`."""
    if moment.tzinfo:
        return moment.astimezone(UTC)
    return datetime.fromtimestamp(instant_of(moment.replace(tzinfo=zone_named(zone))), UTC)


def instant_of(wall: datetime) -> float:
    """A repeated time is its first showing. A skipped time is the moment when the clocks jump past it."""
    while not _showings(wall):
        wall = wall.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return wall.timestamp()


@lru_cache(maxsize=1024)
def _across_a_change(day: date, times: Times, zone: ZoneInfo, periodic: bool) -> Times:
    midnight = datetime.combine(day, time(), zone)
    walls = [midnight + timedelta(seconds=seconds) for seconds in times]
    if periodic:
        instants = {instant for wall in walls for instant in _showings(wall)}
    else:
        instants = {instant_of(wall) for wall in walls}
    return tuple(sorted(int(instant - midnight.timestamp()) for instant in instants))


def _showings(wall: datetime) -> set[float]:
    """The instants at which a clock shows this time: none in a gap, two in a repeated hour."""
    first, second = wall.replace(fold=0).timestamp(), wall.replace(fold=1).timestamp()
    return {first, second} if first <= second else set()
