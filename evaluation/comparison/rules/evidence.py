"""The test as the scored trials have it, and at both extremes of what the missing trials could have been."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from evaluation.comparison.rules.counts import Counts, at_best, at_worst, overall, pooled
from evaluation.comparison.rules.stratified import Estimate, estimate
from evaluation.scorecards.tally import Tally, nearly_complete

HOPELESS_AFTER = 6
"""A case that failed this many trials and passed none is taken to fail its missing trials too."""


class Evidence(Struct, frozen=True):
    """Trials do not go missing at random: a judge's outage removes only those that passed their graders."""

    seen: Estimate
    best: Estimate
    worst: Estimate
    complete: bool
    """Both sides are at least 98% scored."""


def weigh(baseline: Sequence[Tally], candidate: Tally, paired: bool, wobble: float) -> Evidence | None:
    """None if no case was scored on both sides."""
    before = [overall(run) for run in baseline]
    seen = estimate(before, [overall(candidate)], paired, wobble)
    if seen is None:
        return None
    complete = all(map(_whole, (*baseline, candidate)))
    if complete and candidate.scored == sum(candidate.planned):
        return Evidence(seen, seen, seen, complete)

    def extreme(fill: Callable[[Tally], Counts], now: Counts) -> Estimate:
        filled = [overall(run) if _whole(run) else fill(run) for run in baseline]
        return estimate(filled, [now], paired, wobble) or seen

    hoped = _plausibly_best(pooled(before), candidate) if complete and paired else at_best(candidate)
    return Evidence(seen, extreme(at_worst, hoped), extreme(at_best, at_worst(candidate)), complete)


def _whole(run: Tally) -> bool:
    return nearly_complete(run.scored, sum(run.planned))


def _plausibly_best(before: Counts, candidate: Tally) -> Counts:
    """One unreadable verdict on a case that never passes must not cancel a real failure elsewhere."""
    cases = zip(at_best(candidate).passed, candidate.passed, before.passed, before.failed, strict=True)
    passed = [hoped if now or ever or failed < HOPELESS_AFTER else 0 for hoped, now, ever, failed in cases]
    return Counts(passed, candidate.failed)
