"""Reads the text of an RFC 5545 recurrence rule, with or without its DTSTART line."""

import re
from datetime import datetime
from difflib import get_close_matches
from functools import lru_cache
from zoneinfo import ZoneInfo

from everdict.errors import Invalid
from schedules.recurrence.rule import Rule
from schedules.recurrence.rule_parts import ALL_MONTHS, UNITS, DayFilter, Numbers, Parts
from schedules.recurrence.timetable import Timetable, check_year
from schedules.recurrence.zones import instant_of, zone_named

WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
RANGES = {
    "INTERVAL": (1, 100_000),
    "COUNT": (1, 100_000),
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTH": (1, 12),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYSETPOS": (-366, 366),
}
NAMES = (*RANGES, "FREQ", "UNTIL", "BYDAY", "WKST", "DTSTART", "TZID")

Words = dict[str, str]


@lru_cache(maxsize=16384)
def read_rrule(text: str, zone: ZoneInfo, anchor: float) -> Timetable:
    try:
        words = _words(text)
        zone = zone_named(words["TZID"]) if "TZID" in words else zone
        parts = _parts(words, zone, anchor)
    except Invalid as refusal:
        raise Invalid(refusal.message, "rrule") from None
    assert isinstance(parts.start.tzinfo, ZoneInfo)
    opens = instant_of(parts.start) - 1 if parts.explicit_start else anchor
    bounds = {"closes": parts.until.timestamp()} if parts.until else {}
    return Timetable(Rule(parts), parts.start.tzinfo, opens, count=parts.count, **bounds)


def _words(text: str) -> Words:
    """`DTSTART;TZID=A:B RRULE:FREQ=C` is taken as `TZID=A;DTSTART=B;FREQ=C`."""
    if other := re.search(r"\b(EXDATE|RDATE|EXRULE)\b", text, flags=re.I):
        raise Invalid(f"{other[1]} is not supported. Give one RRULE and, if you like, its DTSTART.")
    text = re.sub(r"DTSTART(;[^:\s]*)?:", r"\1;DTSTART=", text, flags=re.I)
    text = re.sub(r'RRULE:|VALUE=DATE(-TIME)?|"', "", text, flags=re.I)
    words: Words = {}
    for word in filter(None, re.split(r"[;\s]", re.sub(r",\s+", ",", text))):
        name, _, value = word.partition("=")
        name = name.upper()
        if not value:
            raise Invalid(f'"{word}" is not of the form NAME=VALUE. A rule looks like FREQ=DAILY;BYHOUR=9.')
        if name not in NAMES:
            nearest = get_close_matches(name, NAMES, n=1, cutoff=0)[0]
            raise Invalid(f'"{name}" is not part of an RRULE. Did you mean "{nearest}"?')
        if name in words:
            raise Invalid(f"{name} is given twice. Give one rule, and separate several values with commas.")
        words[name] = value if name == "TZID" else value.upper()
    return words


def _parts(words: Words, zone: ZoneInfo, anchor: float) -> Parts:
    frequency = words.get("FREQ", "")
    if frequency == "SECONDLY" or "," in words.get("BYSECOND", ""):
        raise Invalid(
            "A schedule fires at most once a minute. Use FREQ=MINUTELY or slower, and one BYSECOND."
        )
    if frequency not in UNITS:
        raise Invalid(f"FREQ must be one of {', '.join(UNITS)}.")
    if "COUNT" in words and "UNTIL" in words:
        raise Invalid("Give COUNT or UNTIL, not both.")
    hours, minutes = _numbers(words, "BYHOUR"), _numbers(words, "BYMINUTE")
    if "DTSTART" in words:
        start = _moment(words, "DTSTART", zone, "000000")
    else:
        # BYHOUR=9 means 09:00, whichever minute the schedule was saved in.
        start = datetime.fromtimestamp(anchor, zone).replace(second=0, microsecond=0)
        start = start.replace(minute=0) if hours or minutes else start
    assert isinstance(start.tzinfo, ZoneInfo)
    until = _moment(words, "UNTIL", start.tzinfo, "235959") if "UNTIL" in words else None
    return Parts(
        frequency=frequency,
        interval=_number(words, "INTERVAL") or 1,
        start=start,
        explicit_start="DTSTART" in words,
        days=_day_filter(words, start),
        hours=hours or (() if frequency in ("MINUTELY", "HOURLY") else (start.hour,)),
        minutes=minutes or (() if frequency == "MINUTELY" else (start.minute,)),
        second=(_numbers(words, "BYSECOND") or (start.second,))[0],
        positions=_numbers(words, "BYSETPOS"),
        count=_number(words, "COUNT"),
        until=until and until.astimezone(start.tzinfo),
    )


def _day_filter(words: Words, start: datetime) -> DayFilter:
    frequency, months = words["FREQ"], _numbers(words, "BYMONTH")
    if frequency == "MONTHLY":
        months = months or ALL_MONTHS
    month_days, weekdays = _numbers(words, "BYMONTHDAY"), _weekdays(words, 5 if months else 53)
    if not words.keys() & {"BYWEEKNO", "BYYEARDAY", "BYMONTHDAY", "BYDAY"}:
        if frequency in ("MONTHLY", "YEARLY"):
            months, month_days = months or (start.month,), (start.day,)
        elif frequency == "WEEKLY":
            weekdays = ((0, start.weekday()),)
    if (week_start := words.get("WKST", "MO")) not in WEEKDAYS:
        raise Invalid(f"WKST must be one of {', '.join(WEEKDAYS)}.")
    weeks, year_days = _numbers(words, "BYWEEKNO"), _numbers(words, "BYYEARDAY")
    return DayFilter(months, weeks, year_days, month_days, weekdays, WEEKDAYS.index(week_start))


def _weekdays(words: Words, most: int) -> tuple[tuple[int, int], ...]:
    found = set()
    for term in words["BYDAY"].split(",") if "BYDAY" in words else ():
        match = re.fullmatch(rf"([+-]?[1-9][0-9]?)?({'|'.join(WEEKDAYS)})", term)
        if not match or abs(nth := int(match[1] or 0)) > most:
            raise Invalid(f'BYDAY has "{term}". Use {", ".join(WEEKDAYS)}, or number them: 2MO, -1FR.')
        if nth and words["FREQ"] not in ("MONTHLY", "YEARLY"):
            raise Invalid(f'BYDAY has "{term}", but a numbered weekday needs FREQ=MONTHLY or FREQ=YEARLY.')
        found.add((nth, WEEKDAYS.index(match[2])))
    return tuple(sorted(found))


def _numbers(words: Words, name: str) -> Numbers:
    low, high = RANGES[name]
    terms = words[name].split(",") if name in words else []
    for term in terms:
        if not re.fullmatch(r"[+-]?[0-9]+", term) or not low <= int(term) <= high or low < 0 == int(term):
            span = f"from {low} to {high}{', other than 0' if low < 0 else ''}"
            raise Invalid(f'{name} has "{term}". Use a whole number {span}.')
    return tuple(sorted(set(map(int, terms))))


def _number(words: Words, name: str) -> int | None:
    numbers = _numbers(words, name)
    if len(numbers) > 1:
        raise Invalid(f"{name} takes one number.")
    return numbers[0] if numbers else None


def _moment(words: Words, name: str, zone: ZoneInfo, usual_time: str) -> datetime:
    text = words[name]
    try:
        moment = datetime.fromisoformat(text if "T" in text else f"{text}T{usual_time}")
    except ValueError:
        raise Invalid(f'{name} has "{text}". Write a time such as 20270131T090000.') from None
    check_year(moment, "rrule")
    if moment.tzinfo:
        return moment.astimezone(zone_named("UTC") if text.endswith("Z") else zone)
    return moment.replace(tzinfo=zone)
