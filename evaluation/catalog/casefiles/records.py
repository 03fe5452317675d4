"""JSON Lines, JSON and YAML: formats in which each case names its own keys."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from evaluation.catalog.casefiles.fields import Fields, recognised
from evaluation.catalog.casefiles.table import Table
from everdict.errors import Invalid
from everdict.specs import documents
from everdict.specs.scalars import TOO_DEEP
from everdict.specs.syntax import advise

_NEXT_VALUE = re.compile(r"[^\s\ufeff]")


def read_json(content: bytes, fields: Fields) -> Table:
    """One value or one per line, whatever the file's ending: users mix the two up."""
    values = _json_values(documents.decode(content))
    first = list(islice(values, 2))
    if len(first) == 1:
        return table_of(_unwrap(first[0][1], fields))
    return _table("line", chain(first, values))


def read_yaml(content: bytes, fields: Fields) -> Table:
    return table_of(_unwrap(documents.load(documents.decode(content)), fields))


def table_of(rows: list[Any]) -> Table:
    return _table("case", enumerate(rows, 1))


def _table(unit: str, rows: Iterable[tuple[int, Any]]) -> Table:
    table = Table(unit)
    columns: dict[str, Any] = {}
    for number, row in rows:
        if not isinstance(row, dict):
            raise Invalid('must have keys, as in {"task": "…", "expected": "…"}.', f"{unit} {number}")
        columns |= row
        table.add(number, row)
    table.columns = list(columns)
    return table


def _json_values(text: str) -> Iterator[tuple[int, Any]]:
    documents.check_brackets(text)
    # Data frames write NaN for a missing value.
    decoder = documents.json_decoder(constant=lambda word: None if word == "NaN" else word)
    line, start, end = 1, 0, 0
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            advice = advise(text, error.lineno) or f"Check the quotes and commas from line {line} on."
            raise Invalid(f"is not valid JSON: {error.msg.removesuffix(' at')}. {advice}", place) from None
        except ValueError:
            raise Invalid("holds a number that is too long. Put it in quotes.", f"line {line}") from None
        except RecursionError:
            raise Invalid(TOO_DEEP, f"line {line}") from None
        except Invalid as refusal:
            raise Invalid(refusal.message, f"line {line}") from None
        yield line, value


def _unwrap(document: Any, fields: Fields) -> list[Any]:
    """The cases of a document that is a list, a single case, or an object around a list."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [] if document is None else [document]
    if isinstance(cases := document.get("cases"), list):
        return cases
    lists = [key for key, items in document.items() if isinstance(items, list) and _has_keys(items)]
    likely = [key for key in lists if recognised(document[key][0], fields)]
    if not likely and recognised(document, fields):
        return [document]
    if len(found := likely or lists) > 1:
        raise Invalid(f'holds several lists: {", ".join(found[:10])}. Keep one, or name one "cases".')
    return list(document[found[0]]) if found else [document]


def _has_keys(items: list[Any]) -> bool:
    return bool(items) and isinstance(items[0], dict)
