"""What reading JSON and reading YAML share."""

import re
import sys
from typing import Any

from everdict.errors import Invalid

_HABITS = {
    r"^```": "Remove the Markdown fence (```) around it.",
    r"^[ \t]*(//|/\*)": "Remove the // comment: JSON has none, and YAML's start with #.",
    r"(^ *|[:-])\xa0": "Replace the no-break spaces on or just above this line with ordinary ones.",
}


def advise(text: str, line: int) -> str:
    """The way out of a syntax error, if pasting explains it. Parsers stumble up to two lines late."""
    nearby = "\n".join(text.split("\n", line)[max(line - 3, 0) : line])
    return next((advice for habit, advice in _HABITS.items() if re.search(habit, nearby, re.MULTILINE)), "")


def put(mapping: dict[str, Any], key: str, value: object) -> None:
    if key in mapping:
        raise Invalid(f'the key "{key}" appears twice. Keep one.')
    mapping[sys.intern(key)] = value  # The rows of a large file share their keys.
