"""How much a comparison can see: its interval, its smallest detectable drop, and the size that would do."""

import math
from bisect import bisect_left

from msgspec.structs import replace

from evaluation.comparison.rules.diff import Needed, Shift
from evaluation.comparison.rules.stratified import Estimate
from evaluation.scorecards.statistics import Z_95

Z_POWER = 0.8416212335729143
"""A detectable drop is caught four times in five."""
MOST_CASES = 10_000_000
# A week of runs seldom spreads more than this many times the sampling variance by chance.
CHANCE_SPREAD = 3


def interval(found: Estimate) -> tuple[float, float]:
    """95% bounds on the delta. They exclude zero exactly when the test finds a change."""
    below = found.correction + Z_95 * math.sqrt(found.variance) if found.z >= Z_95 else _reach(found)
    above = found.correction + Z_95 * math.sqrt(found.variance) if found.z <= -Z_95 else _reach(found)
    return max(-1.0, found.delta - below), min(1.0, found.delta + above)


def shift(found: Estimate) -> Shift:
    return Shift(found.baseline_rate, found.candidate_rate, found.delta, interval(found))


def detectable(found: Estimate) -> float:
    """The smallest drop that the test catches four times in five, or 1 if it can see none."""
    alarm = drop = 0.0
    # New failures bring variance of their own, which is all the variance that a steady suite has.
    for _ in range(12):
        alarm = found.correction + Z_95 * math.sqrt(found.variance + alarm / found.baseline_trials)
        drop = alarm + Z_POWER * math.sqrt(found.variance + drop / found.candidate_trials)
    return min(1.0, drop)


def needed(found: Estimate, cases: int, tolerance: float) -> Needed | None:
    """What would settle an inconclusive diff of `cases` cases, once the baseline has that size too.

    None if no size would, because whole runs differ from one another by more than the tolerance.
    """
    drop = max(0.0, -found.delta)

    def settles(more: int) -> bool:
        grown = _grown(found, 1 + more / cases)
        return detectable(grown) <= tolerance and _reach(grown) <= max(drop, tolerance - drop)

    more = bisect_left(range(MOST_CASES), True, lo=1, key=settles)
    if more == MOST_CASES:
        return None
    return Needed(more_cases=more, more_trials=math.ceil(more / cases * found.candidate_trials / cases))


def _reach(found: Estimate) -> float:
    """How far the true delta may lie from the one seen.

    A score bound: a suite that never varied still has only so many trials in which to show a new failure.
    """
    unseen = Z_95**2 / (2 * found.candidate_trials)
    margin = Z_95 * math.sqrt(found.variance)
    return max(found.correction + margin, unseen + math.hypot(unseen, margin))


def _grown(found: Estimate, times: float) -> Estimate:
    shrinks = min(found.variance, CHANCE_SPREAD * found.sampling_variance)
    return replace(
        found,
        variance=found.variance - shrinks + shrinks / times,
        correction=found.correction / times,
        baseline_trials=found.baseline_trials * times,
        candidate_trials=found.candidate_trials * times,
    )
