"""CSV and TSV, with whichever separator the header uses."""

import csv
import io
from collections.abc import Iterator

from evaluation.catalog.casefiles.fields import Fields
from evaluation.catalog.casefiles.grid import Header, Line, filled, find_header, read_grid
from evaluation.catalog.casefiles.table import MAX_CELL_CHARACTERS, Table
from everdict.errors import Invalid
from everdict.specs import documents

_SAMPLE_CHARACTERS = 200_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def read_delimited(content: bytes, fields: Fields, separators: str) -> Table:
    """`separators` are the ones to consider, the likeliest first."""
    sample = documents.decode(content)[:_SAMPLE_CHARACTERS]
    headers = {separator: _header(sample, separator, fields) for separator in separators}
    separator = max(headers, key=lambda each: (headers[each].parts, headers[each].width))
    # Spaces at the start of a cell are data, unless the header shows that the author types them as padding.
    padded = any(cell.startswith(" ") for cell in headers[separator].cells[1:])
    lines = filled(_rows(content, separator, padded))
    return read_grid(_without_notes(lines, headers[separator]), fields)


def _header(sample: str, separator: str, fields: Fields) -> Header:
    return find_header(filled(csv.reader(io.StringIO(sample, newline=""), delimiter=separator)), fields)


def _without_notes(lines: Iterator[Line], header: Header) -> Iterator[Line]:
    """A footer or a remark between the rows must not become a case."""
    for number, cells in lines:
        if len(cells) == 1 < header.width and number > header.number:
            raise Invalid(
                f'"{cells[0][:60]}" is one cell, but the header names {header.width}. '
                "Remove it if it is a note, or add the missing separators.",
                f"row {number}",
            )
        yield number, cells


def _rows(content: bytes, separator: str, padded: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="")
    number = 1
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True):
            yield cells
            number += 1
    except csv.Error as error:
        raise Invalid(
            f"has a cell that does not end where it should ({error}). A cell that starts with a quote "
            'must end with one, and each quote inside it is written twice: "".',
            f"row {number}",
        ) from None
