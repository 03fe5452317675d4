"""Where a diff's movement lies: in which cases, scorers and tags."""

import heapq
from collections.abc import Callable, Collection, Iterable, Sequence

from evaluation.comparison.rules.counts import Counts, of_scorer, of_tag, overall, pooled
from evaluation.comparison.rules.diff import Shift
from evaluation.comparison.rules.power import shift
from evaluation.comparison.rules.stratified import estimate
from evaluation.scorecards.tally import Tally
from evaluation.scoring.lineup import JUDGE_PREFIX

MAX_TAGS = 200
MAX_SCORERS = 50


def flipped(was: Tally, now: Tally) -> list[str]:
    """The cases that mostly passed and now mostly fail. Swap the two aligned runs for the fixed ones."""
    cases = zip(now.ids, was.passed, was.planned, now.failed, now.planned, strict=True)
    return [
        case for case, passed, before, failed, after in cases if 2 * passed > before and 2 * failed > after
    ]


def flaky(tally: Tally) -> list[str]:
    cases = zip(tally.ids, tally.passed, tally.failed, strict=True)
    return [case for case, passed, failed in cases if passed and failed]


def collapsed(baseline: Sequence[Tally], candidate: Tally, critical: Collection[str]) -> list[str]:
    """The critical cases that mostly passed in the aligned baseline, and now mostly fail and never pass."""
    if not critical:
        return []
    before, wanted = pooled([overall(run) for run in baseline]), set(critical)
    return [
        case
        for index, case in enumerate(candidate.ids)
        if case in wanted
        and before.passed[index] > before.failed[index]
        and not candidate.passed[index]
        and 2 * candidate.failed[index] > candidate.planned[index]
    ]


def by_scorer(
    baseline: Sequence[Tally], candidate: Tally, paired: bool
) -> tuple[dict[str, Shift], dict[str, Shift]]:
    """The graders' shifts, and the judges'."""
    sizes = {name: len(packed) for name, packed in candidate.scorers.items()}
    shifts = _shifts(_largest(sizes, MAX_SCORERS), of_scorer, baseline, candidate, paired)
    judges = [name for name in shifts if name.startswith(JUDGE_PREFIX)]
    return shifts, {name.removeprefix(JUDGE_PREFIX): shifts.pop(name) for name in judges}


def by_tag(baseline: Sequence[Tally], candidate: Tally, paired: bool) -> dict[str, Shift]:
    sizes = {tag: len(cases) for tag, cases in candidate.tags.items()}
    return _shifts(_largest(sizes, MAX_TAGS), of_tag, baseline, candidate, paired)


def _largest(sizes: dict[str, int], most: int) -> list[str]:
    return sorted(heapq.nlargest(most, sizes, key=sizes.__getitem__))


def _shifts(
    names: Iterable[str],
    part: Callable[[Tally, str], Counts],
    baseline: Sequence[Tally],
    candidate: Tally,
    paired: bool,
) -> dict[str, Shift]:
    return {
        name: shift(found)
        for name in names
        if (found := estimate([part(run, name) for run in baseline], [part(candidate, name)], paired))
    }
