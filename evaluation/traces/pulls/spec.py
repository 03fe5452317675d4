"""A pull as users ask for it, and as a run pins it."""

from typing import Annotated, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

from evaluation.scorecards.spec import MAX_TRIALS_PER_RUN, Concurrency, Judges, Pins, Watched
from evaluation.trial import GraderSpec
from everdict.specs import Id, Text
from schedules.models import Run

JUDGED_LIMIT = 5000

Patience = Annotated[float, Meta(ge=0, le=30 * 86400)]


class PullSpec(Watched):
    """`late` is how long after its start a trace may arrive, and `wait` how long it may take to finish."""

    source: Id
    scope: Annotated[Text, Meta(max_length=500)] | None = None
    correlate: Literal["id", "tag"] = "id"
    tag: Text = "everdict.case_id"
    judges: Judges | None = None
    graders: list[GraderSpec] = []
    sample: Annotated[float, Meta(gt=0, le=1)] = 1.0
    limit: Annotated[int, Meta(ge=1, le=MAX_TRIALS_PER_RUN)] | UnsetType | None = UNSET
    write_back: bool = False
    concurrency: Concurrency = 16
    late: Patience = 6 * 3600
    wait: Patience = 24 * 3600


class PullPins(Pins):
    """The window is no pin: an interrupted run must still match a minute later. An empty `tag` means ids."""

    source: str
    scope: str | None = None
    tag: str = ""
    sample: float = 1.0
    limit: int | None = None


def pins_of(run: Run) -> PullPins:
    return msgspec.convert(run.pins, PullPins)


def spec_of(run: Run) -> PullSpec:
    return msgspec.convert(run.payload, PullSpec)
