"""What every format is read into, and the limits that they share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from everdict.errors import Invalid

MAX_FILE_BYTES = 256 * 2**20
MAX_CASES = 1_000_000
MAX_COLUMNS = 1_000
MAX_CELL_CHARACTERS = 8_000_000

Row = dict[str, Any]


class Unreadable(str):
    """A spreadsheet cell with no usable value. It says why, and matters only in a column that is used."""


@dataclass
class Table:
    """`numbers` tells where each row stands in its file, counted in `unit`: row, line or case."""

    unit: str
    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)

    def add(self, number: int, row: Row) -> None:
        if len(self.rows) >= MAX_CASES:
            raise Invalid(f"holds more than {MAX_CASES:,} cases. Split it into several datasets.")
        self.rows.append(row)
        self.numbers.append(number)

    def drain(self) -> Iterator[tuple[int, Row]]:
        """Hand each row over and forget it, so that a file is not held as rows and as cases at once."""
        self.rows.reverse()
        return ((number, self.rows.pop()) for number in self.numbers)
