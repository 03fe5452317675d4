"""Numbers, times and other people's text, as people read them."""

from collections.abc import Iterable, Sequence
from datetime import datetime

_CONTROLS = dict.fromkeys((*range(9), *range(11, 32), *range(127, 160)), "�")


def printable(text: str) -> str:
    """Text from users and models must not steer the terminal."""
    return text.replace("\r\n", "\n").translate(_CONTROLS)


def one_line(text: str, width: int = 100) -> str:
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def dollars(usd: float) -> str:
    if 0 < usd < 0.0001:
        return f"${usd:.6f}"
    return f"${usd:,.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds >= 0.1 else f"{float(f'{seconds * 1000:.2g}'):g} ms"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def timestamp(moment: datetime | None) -> str:
    return moment.isoformat(timespec="seconds") if moment else ""


def labelled(label: str, text: str) -> str:
    """One line of a result, with its text in the same column as the others'."""
    return f"{label:<12}{text}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [list(header), *([one_line("" if cell is None else str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
