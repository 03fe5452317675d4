"""A spreadsheet cell as text: as its author sees it, as far as that is the same in every locale."""

import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from openpyxl.utils.escape import unescape

from evaluation.catalog.casefiles.table import Unreadable

_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_DIGITS = re.compile(r"([#0,]+)(?:\.(0*))?")


def shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case error if cell.data_type == "e":
            return Unreadable(f"cell {cell.coordinate} shows the error {error}. Correct it.")
        case str(text):
            return unescape(text)
        case bool(truth):
            return "TRUE" if truth else "FALSE"
        case int(number) | float(number):
            return _number(number, cell.number_format)
        case moment:
            return _moment(moment, cell.number_format.lower())


def _number(number: float, style: str) -> str:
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


def _moment(moment: date | time | timedelta, style: str) -> str:
    style = _DECORATION.sub("", style)
    if isinstance(moment, timedelta):
        minutes, seconds = divmod(round(abs(moment.total_seconds())), 60)
        clock = f"{'-' if moment.days < 0 else ''}{minutes // 60}:{minutes % 60:02}"
        return f"{clock}:{seconds:02}" if seconds or "s" in style else clock
    if not isinstance(moment, datetime | time):
        return moment.isoformat()
    if isinstance(moment, datetime) and moment.time() == time() and "h" not in style:
        return moment.date().isoformat()
    precision = "seconds" if moment.second or "s" in style else "minutes"
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else precision).replace("T", " ")
