"""A workbook's sheets as rows of text.

openpyxl finds the sheets and their styles. Its cells take four times as long to read as their XML does, and
cannot show both a formula and its result, so those are read here.
"""

import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from defusedxml import ElementTree as defused
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_ISO8601
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from evaluation.catalog.casefiles import cells
from evaluation.catalog.casefiles.table import Unreadable
from everdict.errors import Invalid

MAX_CELLS = 20_000_000
MAX_ROWS = 1_048_576

_ROW, _VALUE, _FORMULA, _INLINE, _SHARED, _RUN, _TEXT = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "v", "f", "is", "si", "r", "t")
)


Source = Callable[[], IO[bytes]]


class Book:
    """`sheets` opens each one's XML, by title."""

    def __init__(self, content: bytes) -> None:
        reader: Any = ExcelReader(io.BytesIO(content), keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        apply_stylesheet(reader.archive, reader.wb)
        found = [
            (sheet, link) for sheet, link in reader.parser.find_sheets() if "chartsheet" not in link.Type
        ]
        self.sheets: dict[str, Source] = {
            sheet.name: partial(reader.archive.open, link.target) for sheet, link in found
        }
        self.visible: list[str] = [sheet.name for sheet, _ in found if sheet.state == "visible"]
        self._epoch, blank = reader.wb.epoch, reader.wb.create_sheet()
        self._style = cache(lambda index: ReadOnlyCell(blank, 0, 0, None, style_id=int(index)).number_format)
        part = reader.package.find(SHARED_STRINGS)
        items = _elements(partial(reader.archive.open, part.PartName[1:]), _SHARED) if part else ()
        self._strings = [_text(item) for item in items]

    def rows(self, title: str) -> Iterator[list[str]]:
        """Every row from the first, without the empty cells at its end."""
        count = number = 0
        for row in _elements(self.sheets[title], _ROW):
            previous, number = number, int(float(row.get("r") or number + 1))
            texts: list[str] = []
            column = 0
            for cell in row:
                place = cell.get("r")
                column = column_index_from_string(place.rstrip("0123456789")) if place else column + 1
                if len(cell) and (text := self._shown(cell)):
                    texts += [""] * (column - len(texts))
                    texts[column - 1] = text
            count += len(texts)
            if count > MAX_CELLS or number > MAX_ROWS:
                raise Invalid(
                    f"has more than {MAX_CELLS:,} cells or {MAX_ROWS:,} rows. Save the sheet as CSV."
                )
            while texts and not texts[-1].strip():
                texts.pop()
            yield from ([] for _ in range(previous + 1, number))
            yield texts

    def _shown(self, cell: Element) -> str:
        kind, stored = cell.get("t", "n"), cell.findtext(_VALUE)
        if kind == "inlineStr":
            return "" if (inline := cell.find(_INLINE)) is None else _text(inline)
        if not stored:
            if kind == "n" and cell.find(_FORMULA) is not None:
                advice = "Open the file in a spreadsheet program and save it."
                return _unreadable(cell, f"holds a formula with no stored value. {advice}")
            return ""
        match kind:
            case "s":
                return self._strings[int(stored)]
            case "n":
                try:
                    return cells.number(stored, self._style(cell.get("s", "0")), self._epoch)
                except (OverflowError, ValueError):
                    return _unreadable(cell, "holds a number that its format cannot show. Correct it.")
            case "b":
                return "TRUE" if int(stored) else "FALSE"
            case "d" if (moment := from_ISO8601(stored)) is not None:
                return cells.moment(moment, self._style(cell.get("s", "0")))
            case "e":
                return _unreadable(cell, f"shows the error {stored}. Correct it.")
        return unescape(stored)


def _unreadable(cell: Element, cause: str) -> Unreadable:
    return Unreadable(f"cell {place} {cause}" if (place := cell.get("r")) else f"a cell {cause}")


def _text(item: Element) -> str:
    """Text that changes font comes in runs. The reading aids of Japanese text are left out."""
    text = item.findtext(_TEXT) or "".join(run.findtext(_TEXT, "") for run in item if run.tag == _RUN)
    return unescape(text) if "_x" in text else text


def _elements(source: Source, tag: str) -> Iterator[Element]:
    with source() as xml:
        # Entities can only be declared before the first element. From there on the fast parser is safe.
        next(defused.iterparse(xml, ("start",), forbid_dtd=True))
    with source() as xml:
        for _, element in iterparse(xml):
            if element.tag == tag:
                yield element
                element.clear()
