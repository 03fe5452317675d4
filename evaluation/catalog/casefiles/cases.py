"""Turns rows into cases, each with its final id."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from evaluation.catalog.casefiles import values
from evaluation.catalog.casefiles.fields import Fields, Path, follow, locate
from evaluation.catalog.casefiles.table import Row, Table, Unreadable
from evaluation.trial import Case
from everdict import specs
from everdict.errors import Invalid, within

DIGEST_CHARACTERS = 12

Plan = list[tuple[str, Path, Callable[[Any], Any]]]


def build_cases(table: Table, fields: Fields) -> list[Case]:
    """Uses the table up."""
    if not table.rows:
        raise Invalid("holds no cases. Add at least one.")
    paths = locate(fields, table.columns, table.rows)
    plan = [(part, paths[part], read) for part, read in values.readers().items() if part in paths]
    used = {path[0] for path in paths.values() if len(path) == 1}
    # Cases never change, so those without tags, graders or files can share the empty ones.
    empty: dict[str, Any] = {"tags": [], "graders": [], "files": {}, "metadata": {}}
    repeats: Counter[str] = Counter()
    numbers: dict[str, int] = {}
    cases = []
    for number, row in table.drain():
        try:
            parts = empty | _parts(row, plan)
            if not parts.get("task", "").strip():
                raise Invalid(f'has no task in "{".".join(paths["task"])}". Fill it in or remove the case.')
            if metadata := _metadata(row, used):
                parts["metadata"] = metadata
            name = parts["id"] = parts.get("id") or _default_id(parts, repeats)
            if numbers.setdefault(name, number) != number:
                raise Invalid(
                    f'has the id "{name}", and so has {table.unit} {numbers[name]}. '
                    'Change one, or ignore the given ids with `fields: {id: ""}`.'
                )
        except Invalid as refusal:
            place = ", ".join(filter(None, (f"{table.unit} {number}", refusal.field)))
            raise Invalid(f"{place}: {refusal.message}") from None
        cases.append(Case(**parts))
    return cases


def _parts(row: Row, plan: Plan) -> dict[str, Any]:
    parts = {}
    for part, path, read in plan:
        value = row.get(path[0]) if len(path) == 1 else follow(row, path)
        if isinstance(value, Unreadable):
            raise Invalid(value)
        if value is not None:
            try:
                parts[part] = read(value)
            except Invalid:
                with within(".".join(path)):
                    raise
    return parts


def _metadata(row: Row, used: set[str]) -> Any:
    if row.keys() <= used:
        return None
    rest = {key: value for key, value in row.items() if key not in used and not isinstance(value, Unreadable)}
    if isinstance(rest.get("metadata"), dict):
        rest = rest.pop("metadata") | rest
    return specs.plain(rest)


def _default_id(parts: dict[str, Any], repeats: Counter[str]) -> str:
    content = (parts["task"], parts.get("expected"), parts["files"], parts["graders"])
    name = specs.digest(content)[:DIGEST_CHARACTERS]
    count = repeats[name] = repeats.get(name, 0) + 1
    return name if count == 1 else f"{name}-{count}"
