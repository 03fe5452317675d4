"""Turns the files that users keep their cases in into cases."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

from evaluation.catalog.casefiles.cases import build_cases
from evaluation.catalog.casefiles.delimited import read_delimited
from evaluation.catalog.casefiles.fields import Fields
from evaluation.catalog.casefiles.records import read_json, read_yaml, table_of
from evaluation.catalog.casefiles.table import MAX_CASES, MAX_FILE_BYTES, Table
from evaluation.trial import Case
from everdict.errors import Invalid

__all__ = [
    "MAX_CASES",
    "MAX_FILE_BYTES",
    "Fields",
    "Table",
    "cases_from",
    "cases_in",
    "read_cases",
    "read_rows",
]


def read_rows(name: str, content: bytes, fields: Fields, sheet: str | None = None) -> Table:
    """A file's columns and rows as they stand. The ending of `name` tells the format."""
    with _in_file(name):
        return _read(name, content, fields, sheet)


def cases_in(name: str, table: Table, fields: Fields) -> list[Case]:
    """Uses the table up."""
    with _in_file(name):
        return build_cases(table, fields)


def read_cases(name: str, content: bytes, fields: Fields, sheet: str | None = None) -> list[Case]:
    return cases_in(name, read_rows(name, content, fields, sheet), fields)


def cases_from(rows: list[Any], fields: Fields) -> list[Case]:
    """Cases written inline, in a project file or a request."""
    return build_cases(table_of(rows), fields)


def _read(name: str, content: bytes, fields: Fields, sheet: str | None) -> Table:
    if len(content) > MAX_FILE_BYTES:
        raise Invalid(f"is larger than {MAX_FILE_BYTES >> 20} MB. Split it into several datasets.")
    match PurePath(name).suffix.lower():
        case ".xlsx" | ".xlsm":
            from evaluation.catalog.casefiles.workbook import read_workbook  # openpyxl is slow to import.

            return read_workbook(content, fields, sheet)
        case _ if sheet is not None:
            raise Invalid("only an .xlsx file has sheets. Remove `sheet`.")
        case ".jsonl" | ".ndjson" | ".json":
            return read_json(content, fields)
        case ".yaml" | ".yml":
            return read_yaml(content, fields)
        case ".csv":
            return read_delimited(content, fields, ",;\t|")
        case ".tsv":
            return read_delimited(content, fields, "\t,;|")
    raise Invalid("has an unknown format. Save it as .jsonl, .json, .csv, .tsv, .yaml or .xlsx.")


@contextmanager
def _in_file(name: str) -> Iterator[None]:
    try:
        yield
    except Invalid as refusal:
        place = ": ".join(filter(None, (name, refusal.field)))
        raise Invalid(f"{place}: {refusal.message}") from None
