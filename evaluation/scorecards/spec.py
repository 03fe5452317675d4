"""A scorecard as users ask for it, and as a run pins it."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from evaluation.scoring.lineup import FALLBACK, lineup
from evaluation.trial import Case, GraderSpec
from everdict.specs import Fraction, Id, Ref, Spec

MAX_TRIALS_PER_RUN = 10_000_000

Concurrency = Annotated[int, Meta(ge=1, le=1024)]
Judges = Annotated[list[Id | Ref], Meta(max_length=32)]


class Subset(Spec):
    """The cases that have one of `ids` and one of `tags`, and of those the first `limit`."""

    ids: Annotated[list[str], Meta(min_length=1)] | None = None
    tags: Annotated[list[str], Meta(min_length=1)] | None = None
    limit: Annotated[int, Meta(ge=1, le=MAX_TRIALS_PER_RUN)] | None = None


class Watched(Spec):
    """What counts as a regression, for any payload that gives a scorecard."""

    min_pass_rate: Fraction | None = None
    critical: list[str] = []
    tolerance: Annotated[float, Meta(gt=0, le=1)] = 0.05


class ScorecardSpec(Watched):
    dataset: Id | Ref
    harness: Id | Ref
    judges: Judges = []
    trials: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    concurrency: Concurrency = 16
    subset: Subset | None = None
    confirm: bool = False


class Pins(Spec):
    """All that decides a scorecard's result. Without a dataset, the cases belong to the run."""

    dataset: Ref | None = None
    subset: Subset | None = None
    harness: Ref | None = None
    trials: int = 1
    graders: list[GraderSpec] = []
    judges: list[Ref] = []
    models: dict[str, str] = {}

    @staticmethod
    def among(stored: dict[str, Any]) -> "Pins":
        """A run's pins, less what only its own kind of work adds."""
        return msgspec.convert({key: stored[key] for key in Pins.__struct_fields__ if key in stored}, Pins)

    def graders_for(self, case: Case) -> dict[str, GraderSpec]:
        """By the name that each has among a trial's scores."""
        return lineup(self.graders, case.graders) or ({} if self.judges else FALLBACK)
