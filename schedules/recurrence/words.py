"""Timings in plain language. The words are made from the values that fire, not from the text as typed."""

from calendar import day_name, month_name
from collections.abc import Callable, Iterable
from itertools import groupby

from schedules.recurrence.rule_parts import UNITS, Numbers, Parts

MOST_TIMES_LISTED = 8


def rule_in_words(parts: Parts) -> str:
    unit, days = UNITS[parts.frequency], parts.days
    return sentence(
        f"every {unit}" if parts.interval == 1 else f"every {parts.interval} {unit}s",
        days.weekdays and on_weekdays(days.weekdays),
        days.month_days and on_month_days(days.month_days),
        days.year_days and f"on the {_ordinals(days.year_days)} day of the year",
        days.weeks and f"in the {_ordinals(days.weeks)} week of the year",
        in_months(days.months),
        at_times(parts.hours, parts.minutes, parts.second),
        parts.positions and f"only the {_ordinals(parts.positions)} of these in each {unit}",
        (parts.explicit_start or parts.interval > 1) and f"counting from {parts.start:%Y-%m-%d %H:%M}",
        parts.count and ("once" if parts.count == 1 else f"{parts.count} times"),
        parts.until and f"until {parts.until:%Y-%m-%d %H:%M}",
    )


def sentence(*phrases: object) -> str:
    """Joins the phrases that apply."""
    text = ", ".join(str(phrase) for phrase in phrases if phrase)
    return text[0].upper() + text[1:]


def at_times(hours: Numbers, minutes: Numbers, second: int = 0) -> str:
    if 0 < len(hours) * len(minutes) <= MOST_TIMES_LISTED:
        suffix = f":{second:02}" if second else ""
        return f"at {_listed(f'{hour:02}:{minute:02}{suffix}' for hour in hours for minute in minutes)}"
    within, during = "", ""
    if step := _even_step(minutes, 60):
        within = "every minute" if step == 1 else f"every {step} minutes"
    elif minutes:
        within = f"at minute {_listed(_spans(minutes, str))}"
    if hour_step := _even_step(hours, 24):
        during = f"of every {_ordinal(hour_step)} hour" if hour_step > 1 else "" if step else "of every hour"
    elif hours:
        during = f"in hour {_listed(_spans(hours, str))}"
    return f"{within} {during}".strip()


def on_weekdays(weekdays: tuple[tuple[int, int], ...]) -> str:
    plain = _spans([day for nth, day in weekdays if not nth], day_name.__getitem__)
    numbered = [f"the {_ordinal(nth)} {day_name[day]}" for nth, day in weekdays if nth]
    return f"on {_listed(plain + numbered)}"


def on_month_days(days: Numbers) -> str:
    return f"on the {_ordinals(days)} day of the month"


def in_months(months: Numbers) -> str:
    return f"in {_listed(_spans(months, month_name.__getitem__))}" if 0 < len(months) < 12 else ""


def _even_step(numbers: Numbers, cycle: int) -> int | None:
    """The step, if the numbers go evenly all the way round from zero."""
    step = cycle // len(numbers) if len(numbers) > 1 else None
    return step if step and not cycle % step and numbers == tuple(range(0, cycle, step)) else None


def _spans(numbers: Iterable[int], name: Callable[[int], str]) -> list[str]:
    words = []
    for _, group in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        names = [name(number) for _, number in group]
        words += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return words


def _ordinals(numbers: Numbers) -> str:
    from_the_end = [_ordinal(number) for number in sorted(numbers) if number < 0]
    return _listed(_spans([number for number in numbers if number > 0], _ordinal) + from_the_end)


def _ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(-number)} to last"
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
