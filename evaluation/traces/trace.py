"""The shapes that every source speaks in, whatever its platform calls them."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from evaluation.trial import Answer, Score


class Window(Struct, frozen=True):
    """The traces that started at or after `start`, and before `end`."""

    start: datetime
    end: datetime


class Listed(Struct, frozen=True):
    """Enough to choose a trace, and to fetch it later. `scope` is the id of the place that holds it."""

    id: str
    started: datetime
    scope: str = ""


class Page(Struct, frozen=True):
    """`cursor` is JSON, and None on the last page. A page before the last may be empty."""

    traces: list[Listed]
    cursor: Any = None


class Trace(Struct, frozen=True):
    """One piece of an agent's work. `unreadable` says why there is nothing else here."""

    id: str
    task: str = ""
    answer: Answer = Answer()
    finished: bool = True
    root_span: str = ""
    tag: str = ""  # The value of the tag that was asked for.
    unreadable: str = ""


class Finding(Struct, frozen=True):
    """A score on its way back to the trace that earned it."""

    trace: Listed
    root_span: str
    name: str
    score: Score
    judged: bool
