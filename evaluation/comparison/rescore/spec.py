"""A rescore as users ask for it, and as its run stores it."""

from evaluation.scorecards.spec import Concurrency, Judges, Pins, Watched
from everdict.specs import Spec


class RescoreRequest(Spec):
    """By default the scoring is what the scorecard's schedule would use now."""

    like: str | None = None
    judges: Judges | None = None
    concurrency: Concurrency | None = None
    without_folders: bool = False


class RescorePayload(Watched):
    source: str
    original: str
    pins: Pins
    concurrency: Concurrency
    without_folders: bool = False
