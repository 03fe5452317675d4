"""The diff between any two scorecards, with the outputs of the cases that moved."""

from collections.abc import Sequence
from typing import Any, Literal
from uuid import UUID

import msgspec
from django.db.models import Min

from evaluation.comparison import changes, history
from evaluation.comparison.rules.diff import Diff
from evaluation.comparison.rules.verdict import compare
from evaluation.scorecards.lookup import ended
from evaluation.scorecards.models import DROPPED, Scorecard, Trial
from evaluation.scorecards.scored import summary_of
from evaluation.scorecards.summary import cases_of

MAX_TEXT = 20_000
MAX_EXAMPLES = 100
NO_VERDICT = "had no earlier run in a schedule to be held against. Name a baseline to compare it with."
PASSES_FIRST = (Trial.Outcome.PASSED, Trial.Outcome.FAILED)
FAILURES_FIRST = PASSES_FIRST[::-1]

Movement = Literal["broke", "fixed", "flaky"]


class Side(msgspec.Struct, frozen=True):
    """One trial that shows what a case did. `output` is None once retention has dropped it."""

    outcome: str
    output: str | None
    reason: str

    @property
    def shown(self) -> str:
        return DROPPED if self.output is None else self.output


class Example(msgspec.Struct, frozen=True):
    id: str
    movement: Movement
    task: str
    expected: str | None
    baseline: Side | None
    candidate: Side


class Detailed(Diff, frozen=True, kw_only=True):
    candidate: str
    examples: list[Example]


def between(baseline: Scorecard, candidate: Scorecard) -> Diff:
    """By the candidate's own `tolerance`, `critical` and `min_pass_rate`."""
    diff = compare([ended(baseline).tally()], ended(candidate).tally(), history.policy_of(candidate))
    diff = msgspec.structs.replace(diff, baseline=[str(baseline)], previous=str(baseline))
    return changes.noted(diff, baseline, candidate, summary_of(candidate))


def stored(scorecard: Scorecard) -> Diff | None:
    """The verdict that it got in its schedule. None for a first run, and while its run is active."""
    review = getattr(scorecard, "review", None)
    return review.diff if review and scorecard.summary is not None else None


def explain(baseline: Scorecard | None, candidate: Scorecard, most: int, start: int = 0) -> Detailed | None:
    """With outputs side by side, for `most` broken, fixed and flaky cases each.

    Without a baseline it is the stored verdict.
    """
    if not (diff := between(baseline, candidate) if baseline else stored(ended(candidate))):
        return None
    previous = Scorecard.objects.filter(run=UUID(diff.previous)).first() if diff.previous else None
    flipped = {*diff.broke, *diff.fixed}
    groups: dict[Movement, list[str]] = {
        "broke": diff.broke,
        "fixed": diff.fixed,
        "flaky": [case for case in diff.flaky if case not in flipped],
    }
    examples = []
    for movement, cases in groups.items():
        was, now = (FAILURES_FIRST, PASSES_FIRST) if movement == "fixed" else (PASSES_FIRST, FAILURES_FIRST)
        chosen = cases[start : start + most]
        before = _telling(previous, chosen, was) if previous else {}
        for case_id, trial in _telling(candidate, chosen, now).items():
            case = trial.case.case
            earlier = _side(previous, before[case_id]) if previous and case_id in before else None
            expected = case.expected and _cut(case.expected)
            examples.append(
                Example(case_id, movement, _cut(case.task), expected, earlier, _side(candidate, trial))
            )
    fields: dict[str, Any] = msgspec.structs.asdict(diff)
    return Detailed(**fields, candidate=str(candidate), examples=examples)


def _telling(scorecard: Scorecard, cases: Sequence[str], outcomes: Sequence[str]) -> dict[str, Trial]:
    """One trial of each case, with the first of `outcomes` that it has."""
    if not cases:
        return {}
    trials = scorecard.trials.filter(case__in=cases_of(scorecard).filter(key__in=cases), outcome__in=outcomes)
    firsts = {
        (key, outcome): pk
        for key, outcome, pk in trials.values_list("case__key", "outcome").annotate(Min("pk"))
    }
    chosen = {case: firsts.get((case, outcomes[0])) or firsts.get((case, outcomes[1])) for case in cases}
    found = Trial.objects.select_related("case").defer("detail").in_bulk(filter(None, chosen.values()))
    return {case: found[pk] for case, pk in chosen.items() if pk}


def _side(scorecard: Scorecard, trial: Trial) -> Side:
    return Side(trial.outcome, None if scorecard.dropped_at else _cut(trial.output), _cut(trial.cause))


def _cut(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}… ({len(text):,} characters in all)"
