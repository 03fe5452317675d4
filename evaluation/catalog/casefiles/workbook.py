"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator

from openpyxl.utils import column_index_from_string

from evaluation.catalog.casefiles.fields import Fields
from evaluation.catalog.casefiles.grid import filled, find_header, read_grid
from evaluation.catalog.casefiles.sheets import Book, Source
from evaluation.catalog.casefiles.table import Table
from everdict.errors import Invalid, suggestion

MAX_UNPACKED_BYTES = 512 * 2**20

_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})"')


def read_workbook(content: bytes, fields: Fields, sheet: str | None) -> Table:
    try:
        _check_size(content)
        # openpyxl warns of styles and extensions that it would drop on saving. Nothing is saved here.
        with warnings.catch_warnings(action="ignore"):
            book = Book(content)
            chosen = _choose(book, fields, sheet)
            return read_grid(filled(_fill_down(book.rows(chosen), _merges(book.sheets[chosen]))), fields)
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


def _choose(book: Book, fields: Fields, name: str | None) -> str:
    if name is not None:
        if name not in book.sheets:
            raise Invalid(f'has no sheet "{name}". {suggestion(name, book.sheets)}')
        return name
    visible = book.visible
    headers = {title: find_header(filled(book.rows(title)), fields) for title in visible}
    found = [title for title in visible if headers[title].parts]
    found = found or [title for title in visible if headers[title].width] or visible[:1]
    if len(found) > 1:
        raise Invalid(f"has several sheets: {', '.join(found)}. Choose one, as in `sheet: {found[0]}`.")
    return found[0]


def _merges(source: Source) -> dict[int, dict[int, int]]:
    """By first row, each merged cell's column and last row. They are listed after all the rows."""
    merges: dict[int, dict[int, int]] = {}
    block = b""
    with source() as xml:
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
