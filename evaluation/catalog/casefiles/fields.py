"""Which column holds which part of a case."""

import json
import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from msgspec.structs import asdict

from evaluation.catalog.casefiles.table import Row
from everdict.errors import Invalid
from everdict.specs import Spec, Text

Path = tuple[str, ...]

USUAL_NAMES = {
    "id": ("id", "case_id"),
    "task": ("task", "input", "question", "prompt", "query", "problem"),
    "expected": (
        *("expected", "expected_output", "expected_answer", "answer", "correct_answer"),
        *("reference", "reference_answer", "target", "ideal", "ground_truth"),
    ),
    "tags": ("tags", "tag"),
    "graders": ("graders", "grader"),
    "timeout": ("timeout",),
    "files": ("files",),
}


class Fields(Spec):
    """The column, key or dotted path of each part. Unset means its usual names, and "" means none."""

    id: str | None = None
    task: Text | None = None
    expected: str | None = None
    tags: str | None = None
    graders: str | None = None
    timeout: str | None = None
    files: str | None = None


def recognised(names: Iterable[str], fields: Fields) -> int:
    """How much `names` look like a header: the number of parts found, or 0 if the task is not among them."""
    present = {_fold(name) for name in names}
    parts = [
        part
        for part, given in asdict(fields).items()
        if present & {_fold(name) for name in ((given, given.split(".")[0]) if given else USUAL_NAMES[part])}
    ]
    return len(parts) if "task" in parts else 0


def locate(fields: Fields, columns: list[str], rows: list[Row]) -> dict[str, Path]:
    """The path to each part that the rows have."""
    written = asdict(fields)
    paths = {part: _given(part, name, columns, rows) for part, name in written.items() if name}
    free = [column for column in columns if (column,) not in paths.values()]
    if fields.expected is None:
        _check_spelling(free)
    for part, name in written.items():
        if name is None and (column := _usual(part, free)):
            paths[part] = (column,)
    if "task" not in paths:
        example = next((column for column in free if (column,) not in paths.values()), "COLUMN")
        raise Invalid(f"no column is named as the task. {_listed(columns)} Write {_line('task', example)}.")
    return paths


def follow(value: Any, path: Path) -> Any:
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        else:
            return None
    return value


def _given(part: str, name: str, columns: list[str], rows: list[Row]) -> Path:
    for head, *rest in ([name], name.split(".")):
        alike = [head] if head in columns else [column for column in columns if _fold(column) == _fold(head)]
        path = (*alike, *rest)
        if len(alike) == 1 and (not rest or any(follow(row, path) is not None for row in rows)):
            return path
    raise Invalid(f'fields.{part} names "{name}", which no case has. {_listed(columns)}')


def _usual(part: str, columns: list[str]) -> str | None:
    # A part's own name wins over its other usual names.
    for names in ((part,), USUAL_NAMES[part]):
        wanted = {_fold(name) for name in names}
        found = [column for column in columns if _fold(column) in wanted]
        if len(found) > 1:
            choice = " or ".join(f'"{column}"' for column in found)
            raise Invalid(f"{part} could be {choice}. {_listed(columns)} Write {_line(part, found[0])}.")
        if found:
            return found[0]
    return None


def _check_spelling(columns: list[str]) -> None:
    """A slip in this one name would quietly leave cases with nothing to compare against."""
    for slip in get_close_matches("expected", columns, cutoff=0.85):
        if _fold(slip) != "expected" and not slip.startswith("expected"):
            raise Invalid(f'"{slip}" looks like "expected". Correct it, or name the column in `fields`.')


def _fold(name: str) -> str:
    return re.sub(r"[\s_\-\u200b\ufeff]", "", name).casefold()


def _listed(columns: list[str]) -> str:
    shown = ", ".join(f'"{column[:60]}"' for column in columns[:30])
    return f"The columns are {shown}{', …' if len(columns) > 30 else ''}."


def _line(part: str, column: str) -> str:
    name = column if column.isidentifier() else json.dumps(column[:60], ensure_ascii=False)
    return f"`fields: {{{part}: {name}}}`"
