"""Fills a JSON body's placeholders. It works on values, so no task can break out of its string."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from evaluation.trial import Case
from everdict.errors import Invalid, Outage, suggestion

Fill = Callable[[Case, int], Any]

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")
_VALUES: dict[str, Fill] = {
    "task": lambda case, trial: case.task,
    "case_id": lambda case, trial: case.id,
    "trial": lambda case, trial: trial,
    "files": lambda case, trial: case.files,
}


def compile_body(template: Any) -> Fill:
    """A string that is one placeholder and nothing else keeps the value's type."""
    if isinstance(template, dict):
        fields = {key: compile_body(value) for key, value in template.items()}
        return lambda case, trial: {key: fill(case, trial) for key, fill in fields.items()}
    if isinstance(template, list):
        items = [compile_body(item) for item in template]
        return lambda case, trial: [fill(case, trial) for fill in items]
    if not isinstance(template, str) or not (names := _PLACEHOLDER.findall(template)):
        return lambda case, trial: template
    fills = {name: _placeholder(name) for name in names}
    if _PLACEHOLDER.fullmatch(template):
        return fills[names[0]]
    return lambda case, trial: _PLACEHOLDER.sub(lambda found: as_text(fills[found[1]](case, trial)), template)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _placeholder(name: str) -> Fill:
    if name in _VALUES:
        return _VALUES[name]
    if not name.startswith("metadata."):
        raise Invalid(f"{{{{{name}}}}} is unknown. {suggestion(name, [*_VALUES, 'metadata.NAME'])}", "body")
    key = name.removeprefix("metadata.")

    def fill(case: Case, trial: int) -> Any:
        if key not in case.metadata:
            raise Outage(f'The body uses {{{{{name}}}}}, but this case has no metadata "{key}".')
        return case.metadata[key]

    return fill
