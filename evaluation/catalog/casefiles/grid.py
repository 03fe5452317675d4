"""Rows of cells under a header, as CSV files and spreadsheets hold them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median_low
from typing import NamedTuple

from evaluation.catalog.casefiles.fields import Fields, recognised
from evaluation.catalog.casefiles.table import MAX_COLUMNS, Table
from everdict.errors import Invalid

HEADER_SEARCH_ROWS = 20

Line = tuple[int, list[str]]


class Header(NamedTuple):
    """The likeliest header of a grid. Of two, the greater is the more convincing."""

    parts: int = 0
    width: int = 0
    number: int = 0
    cells: list[str] = []


def filled(rows: Iterable[list[str]]) -> Iterator[Line]:
    """The rows that hold anything, numbered as a spreadsheet shows them."""
    return ((number, cells) for number, cells in enumerate(rows, 1) if "".join(cells).strip())


def find_header(lines: Iterable[Line], fields: Fields) -> Header:
    """The row that names the most parts of a case, or else the first that is no narrower than most."""
    top = [
        Header(recognised(cells[:MAX_COLUMNS], fields), _width(cells), number, cells)
        for number, cells in islice(lines, HEADER_SEARCH_ROWS)
    ]
    if not top:
        return Header()
    usual = median_low(row.width for row in top)
    first = next(row for row in top if row.width >= usual)
    best = max(top, key=lambda row: row.parts)
    # Below a full row, one telling word is more likely to be data than a header.
    return first if (best.parts <= 1 and best.number > first.number and usual > 1) or not best.parts else best


def read_grid(lines: Iterator[Line], fields: Fields) -> Table:
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    header = find_header(top, fields)
    table = Table("row", _columns(header))
    for number, cells in chain(top, lines):
        if number <= header.number or cells == header.cells:
            continue
        # Even an empty extra cell may mean that a stray comma pushed the others along.
        if len(cells) > header.width and (len(cells) > len(header.cells) or _width(cells) > header.width):
            raise Invalid(
                f"has {max(len(cells), header.width + 1)} cells, but the header in row {header.number} "
                f"names {header.width}. Put quotes around text that holds the separator, or name the column.",
                f"row {number}",
            )
        table.add(number, {name: cell for name, cell in zip(table.columns, cells, strict=False) if cell})
    return table


def _width(cells: list[str]) -> int:
    return max((index for index, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _columns(header: Header) -> list[str]:
    place = f"row {header.number}"
    if header.width > MAX_COLUMNS:
        raise Invalid(f"has more than {MAX_COLUMNS:,} columns. Remove those that are not needed.", place)
    names = [cell.strip() or f"column {index}" for index, cell in enumerate(header.cells[: header.width], 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Invalid(f'two columns are named "{repeated[0][:60]}". Rename one.', place)
    return names
