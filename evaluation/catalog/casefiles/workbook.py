"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils import column_index_from_string

from evaluation.catalog.casefiles.cells import shown
from evaluation.catalog.casefiles.fields import Fields
from evaluation.catalog.casefiles.grid import filled, find_header, read_grid
from evaluation.catalog.casefiles.table import Table, Unreadable
from everdict.errors import Invalid, suggestion

MAX_UNPACKED_BYTES = 512 * 2**20
MAX_CELLS = 20_000_000
MAX_ROWS = 1_048_576

_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')


def read_workbook(content: bytes, fields: Fields, sheet: str | None) -> Table:
    try:
        _check_size(content)
        # openpyxl warns of styles and extensions that it would drop on saving. Nothing is saved here.
        with warnings.catch_warnings(action="ignore"), closing(_open(content, values=True)) as book:
            chosen = _choose(content, book, fields, sheet)
            return read_grid(filled(_fill_down(_texts(content, chosen), _merges(chosen))), fields)
    except Invalid:
        raise
    except Exception as error:  # A damaged workbook makes openpyxl raise almost anything.
        raise Invalid(
            f"cannot be read as a workbook ({str(error)[:100]}). Save it again as .xlsx, without a password."
        ) from None


def _check_size(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Invalid(f"unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Save the sheet as CSV.")


def _open(content: bytes, values: bool) -> Any:
    return openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values, keep_links=False)


def _choose(content: bytes, book: Any, fields: Fields, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is not None:
        if name not in sheets:
            raise Invalid(f'has no sheet "{name}". {suggestion(name, sheets)}')
        return sheets[name]
    visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    headers = {title: find_header(filled(_texts(content, sheets[title])), fields) for title in visible}
    found = [title for title in visible if headers[title].parts]
    found = found or [title for title in visible if headers[title].width] or visible[:1]
    if len(found) > 1:
        raise Invalid(f"has several sheets: {', '.join(found)}. Choose one, as in `sheet: {found[0]}`.")
    return sheets[found[0]]


def _merges(sheet: Any) -> dict[int, dict[int, int]]:
    """By first row, each merged cell's column and last row. openpyxl omits them when streaming."""
    merges: dict[int, dict[int, int]] = {}
    block = b""
    with sheet._get_source() as xml:
        while more := xml.read(2**20):
            block = block[-100:] + more
            for letters, first, last in _MERGE.findall(block):
                merges.setdefault(int(first), {})[column_index_from_string(letters.decode()) - 1] = int(last)
    return merges


def _fill_down(rows: Iterator[list[str]], merges: dict[int, dict[int, int]]) -> Iterator[list[str]]:
    """A merged cell is stored in its first row alone, but its author sees it in each."""
    spans: dict[int, tuple[int, str]] = {}
    for number, texts in enumerate(rows, 1):
        for column, (last, text) in spans.items() if texts else ():
            if number <= last:
                texts += [""] * (column + 1 - len(texts))
                texts[column] = text
        for column, last in merges.get(number, {}).items():
            if column < len(texts):
                spans[column] = (last, texts[column])
        yield texts


def _texts(content: bytes, sheet: Any) -> Iterator[list[str]]:
    # A formula that was never calculated looks like an empty cell. Only a second reading tells them apart.
    formulas = enumerate(_formulas(content, sheet.title))
    for index, cells in enumerate(_cells(sheet)):
        texts = [shown(cell) for cell in cells]
        if any(cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n" for cell in cells):
            for cell in next(row for at, row in formulas if at == index):
                if cell.data_type == "f" and cells[cell.column - 1].data_type == "n":
                    texts[cell.column - 1] = texts[cell.column - 1] or Unreadable(
                        f"cell {cell.coordinate} holds a formula with no stored value. "
                        "Open the file in a spreadsheet program and save it."
                    )
        while texts and not texts[-1].strip():
            texts.pop()
        yield texts


def _formulas(content: bytes, title: str) -> Iterator[Any]:
    with closing(_open(content, values=False)) as book:
        yield from _cells(book[title])


def _cells(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs record a size that cuts rows off.
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        if count > MAX_CELLS or number > MAX_ROWS:
            raise Invalid(f"has more than {MAX_CELLS:,} cells or {MAX_ROWS:,} rows. Save the sheet as CSV.")
        yield cells
