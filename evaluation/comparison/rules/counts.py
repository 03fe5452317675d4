"""The columns that the test reads: a whole tally, or one scorer's or tag's part of it."""

from collections.abc import Sequence
from operator import add, sub

from msgspec import Struct

from evaluation.scorecards.tally import Tally


class Counts(Struct, frozen=True):
    passed: Sequence[int]
    failed: Sequence[int]


def overall(tally: Tally) -> Counts:
    return Counts(tally.passed, tally.failed)


def of_scorer(tally: Tally, name: str) -> Counts:
    marks, cases = tally.marks(name), range(len(tally.ids))
    return Counts(
        [marks.passed.get(case, 0) for case in cases], [marks.failed.get(case, 0) for case in cases]
    )


def of_tag(tally: Tally, tag: str) -> Counts:
    cases = tally.tags.get(tag, [])
    return Counts([tally.passed[case] for case in cases], [tally.failed[case] for case in cases])


def pooled(runs: Sequence[Counts]) -> Counts:
    """The sum of runs whose cases are in one order."""
    passed, failed = runs[0].passed, runs[0].failed
    for run in runs[1:]:
        passed, failed = list(map(add, passed, run.passed)), list(map(add, failed, run.failed))
    return Counts(passed, failed)


def at_best(tally: Tally) -> Counts:
    """As if every trial without a score had passed."""
    return Counts(list(map(sub, tally.planned, tally.failed)), tally.failed)


def at_worst(tally: Tally) -> Counts:
    """As if every trial without a score had failed."""
    return Counts(tally.passed, list(map(sub, tally.planned, tally.passed)))
