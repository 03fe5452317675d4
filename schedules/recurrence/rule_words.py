"""An RRULE in plain language."""

from calendar import day_name, month_name
from collections.abc import Iterable

from schedules.recurrence.rule_parts import ALL_MONTHS, UNITS, DayFilter, Numbers, Parts

MOST_TIMES_LISTED = 8


def in_words(parts: Parts) -> str:
    unit = UNITS[parts.frequency]
    phrases = [f"Every {unit}" if parts.interval == 1 else f"Every {parts.interval} {unit}s"]
    phrases += _days(parts.days) + _times(parts)
    if parts.positions:
        phrases.append(f"only the {_ordinals(parts.positions)} of these in each {unit}")
    if parts.explicit_start or parts.interval > 1:
        phrases.append(f"counting from {parts.start:%Y-%m-%d %H:%M}")
    if parts.count:
        phrases.append("once" if parts.count == 1 else f"{parts.count} times")
    if parts.until:
        phrases.append(f"until {parts.until:%Y-%m-%d %H:%M}")
    return ", ".join(phrases)


def _days(days: DayFilter) -> list[str]:
    phrases = []
    if days.weekdays:
        names = (
            f"the {_ordinal(nth)} {day_name[day]}" if nth else day_name[day] for nth, day in days.weekdays
        )
        phrases.append(f"on {_listed(names)}")
    if days.month_days:
        phrases.append(f"on the {_ordinals(days.month_days)} day of the month")
    if days.year_days:
        phrases.append(f"on the {_ordinals(days.year_days)} day of the year")
    if days.weeks:
        phrases.append(f"in the {_ordinals(days.weeks)} week of the year")
    if days.months and days.months != ALL_MONTHS:
        phrases.append(f"in {_listed(month_name[month] for month in days.months)}")
    return phrases


def _times(parts: Parts) -> list[str]:
    if not parts.within_day and len(parts.hours) * len(parts.minutes) <= MOST_TIMES_LISTED:
        second = f":{parts.second:02}" if parts.second else ""
        times = (f"{hour:02}:{minute:02}{second}" for hour in parts.hours for minute in parts.minutes)
        return [f"at {_listed(times)}"]
    phrases = []
    if parts.minutes:
        phrases.append(f"at minute {_listed(map(str, parts.minutes))}")
    if parts.hours:
        phrases.append(f"during hour {_listed(map(str, parts.hours))}")
    return phrases


def _ordinals(numbers: Numbers) -> str:
    return _listed(map(_ordinal, sorted(numbers, key=lambda number: (number < 0, number))))


def _ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(-number)} to last"
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
