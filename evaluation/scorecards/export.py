"""A scorecard's trials as JSONL or CSV, a piece at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any, Literal

import msgspec
from django.http import StreamingHttpResponse

from evaluation.catalog.models import read_case
from evaluation.scorecards.lookup import ended
from evaluation.scorecards.models import DROPPED, Scorecard, read_scores
from evaluation.trial import Score
from everdict.database import as_text

Format = Literal["jsonl", "csv"]

MEDIA_TYPES: dict[Format, str] = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}
PIECE_BYTES = 2**16

# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[=+\-@＝＋－＠]|[\t\r])(?![+-]?\d+(\.\d+)?\Z)")


class Record(msgspec.Struct):
    """Each carries its run's status, so that no part of an export is taken for a complete result."""

    scorecard: str
    run_status: str
    case_id: str
    trial: int
    outcome: str
    task: str
    expected: str | None
    output: str | None
    reason: str
    latency: float | None
    tags: list[str]
    scores: dict[str, Score]
    detail: msgspec.Raw


def pieces(scorecard: Scorecard, format: Format) -> Iterator[bytes]:
    """Refuses at once, rather than partway through the file."""
    records = _records(ended(scorecard))
    if format == "csv":
        return _gathered(_csv_lines(records, list(scorecard.tally().scorers)))
    return _gathered(msgspec.json.encode(record) + b"\n" for record in records)


def download(scorecard: Scorecard, format: Format) -> StreamingHttpResponse:
    saved_as = {"Content-Disposition": f'attachment; filename="{scorecard}.{format}"'}
    return StreamingHttpResponse(pieces(scorecard, format), MEDIA_TYPES[format], headers=saved_as)


def _records(scorecard: Scorecard) -> Iterator[Record]:
    head, read = (str(scorecard), scorecard.run.status), lru_cache(1)(read_case)
    rows = scorecard.trials.order_by("case", "number").values_list(
        *("case__body", "number", "outcome", "output", "reason", "latency"),
        *map(as_text, ("scores", "detail")),
    )
    for body, number, outcome, output, reason, latency, scores, detail in rows.iterator(chunk_size=100):
        case = read(body)
        yield Record(
            *head,
            case_id=case.id,
            trial=number,
            outcome=outcome,
            task=case.task,
            expected=case.expected,
            output=None if scorecard.dropped_at else output,
            reason=reason,
            latency=latency,
            tags=case.tags,
            scores=read_scores(scores),
            detail=msgspec.Raw(detail),
        )


def _csv_lines(records: Iterable[Record], scorers: list[str]) -> Iterator[bytes]:
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    header = [
        *Record.__struct_fields__[:-2],
        *(f"{name} {part}" for name in scorers for part in ("passed", "value", "reason")),
    ]
    yield "\ufeff".encode()  # Without it, Excel reads the file in the system's own encoding.
    for cells in chain([header], (_cells(record, scorers) for record in records)):
        writer.writerow(map(_defused, cells))
        yield line.getvalue().encode()
        line.seek(0)
        line.truncate()


def _defused(cell: object) -> object:
    if isinstance(cell, str) and cell and (";" in cell or not cell[0].isalnum()):
        return _FORMULA.sub(r"\1'", cell)
    return cell


def _cells(record: Record, scorers: list[str]) -> list[Any]:
    *cells, tags, scores, _ = msgspec.structs.astuple(record)
    if record.output is None:
        cells[Record.__struct_fields__.index("output")] = DROPPED
    found = (scores.get(name) or Score(None) for name in scorers)
    return [
        *cells,
        ", ".join(tags),
        *(part for score in found for part in (score.passed, score.value, score.reason)),
    ]


def _gathered(lines: Iterable[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for line in lines:
        piece += line
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
