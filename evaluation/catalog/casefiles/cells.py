"""A spreadsheet's number as text: as its author sees it, as far as that is the same in every locale."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_DIGITS = re.compile(r"([#0,]+)(?:\.(0*))?")
_is_date = lru_cache(is_date_format)


def number(stored: str, style: str, epoch: datetime) -> str:
    """Dates are numbers too, which only their style tells apart."""
    value = int(stored) if stored.lstrip("-").isdecimal() else float(stored)
    if _is_date(style):
        return moment(from_excel(value, epoch, timedelta=is_timedelta_format(style)), style)
    return str(value) if style == "General" and isinstance(value, int) else _figure(value, style)


def _figure(number: float, style: str) -> str:
    """Padded as its format pads it, but never rounded: hidden digits may be the ones that matter."""
    # Spreadsheets keep 15 digits, so 0.1 + 0.2 shows as 0.3.
    exact = Decimal(number if isinstance(number, int) else f"{number:.15g}")
    style = _DECORATION.sub("", style).split(";")[0]
    percent = "%" if "%" in style else ""
    whole, _, decimals = f"{abs(exact) * (100 if percent else 1):f}".partition(".")
    decimals = decimals.rstrip("0")
    if "E" not in style.upper() and (digits := _DIGITS.search(style)):
        whole = whole.zfill(digits[1].count("0"))
        decimals = decimals.ljust(len(digits[2] or ""), "0")
    return f"{'-' if exact < 0 else ''}{whole}{'.' if decimals else ''}{decimals}{percent}"


def moment(when: date | time | timedelta, style: str) -> str:
    style = _DECORATION.sub("", style.lower())
    if isinstance(when, timedelta):
        minutes, seconds = divmod(round(abs(when.total_seconds())), 60)
        clock = f"{'-' if when.days < 0 else ''}{minutes // 60}:{minutes % 60:02}"
        return f"{clock}:{seconds:02}" if seconds or "s" in style else clock
    if not isinstance(when, datetime | time):
        return when.isoformat()
    if isinstance(when, datetime) and when.time() == time() and "h" not in style:
        return when.date().isoformat()
    precision = "seconds" if when.second or "s" in style else "minutes"
    return when.isoformat(timespec="milliseconds" if when.microsecond else precision).replace("T", " ")
