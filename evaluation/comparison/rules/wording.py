"""The sentences in which a diff gives its reason."""

from evaluation.comparison.rules.diff import Needed, Overlap, Shift
from evaluation.scorecards.tally import Tally
from everdict.wording import counted

JUDGED_DIFFERENTLY = "The graders or judges changed, so the scores do not measure the same thing."


def points(rate: float) -> str:
    return f"{abs(rate) * 100:.1f} points"


def listed(cases: list[str]) -> str:
    return ", ".join(cases[:10]) + (", …" if len(cases) > 10 else "")


def moved(before: float, now: float) -> str:
    if not round(now - before, 4):
        return f"The pass rate held at {now:.1%}"
    way = "fell" if now < before else "rose"
    return f"The pass rate {way} {points(now - before)}, from {before:.1%} to {now:.1%}"


def too_small(detectable: float, needed: Needed | None) -> str:
    sight = f"can only see drops of {points(detectable)} or more" if detectable < 1 else "can see no drop"
    if needed is None:
        return f"This comparison {sight}, and no larger one would rule out the tolerance. Raise `tolerance`."
    cases, trials = counted(needed.more_cases, "more case"), counted(needed.more_trials, "more trial")
    return f"This comparison {sight}. About {cases}, or {trials} per case, would settle it."


def unscored(baseline: list[Tally], candidate: Tally) -> str:
    sides = [("", candidate), *(("the baseline's ", run) for run in baseline)]
    whose, run = min(sides, key=lambda side: side[1].scored / max(1, sum(side[1].planned)))
    return f"Only {run.scored:,} of {whose}{counted(sum(run.planned), 'trial')} could be scored."


def partly_shared(cases: Overlap) -> str:
    left_out = {
        "new": cases.added,
        "removed": cases.removed,
        "edited": cases.edited,
        "scored differently": cases.scored_differently,
    }
    reasons = ", ".join(f"{count:,} {why}" for why, count in left_out.items() if count)
    return reasons and f"Compared on {counted(cases.shared, 'shared case')}; left out: {reasons}."


def incomparable(cases: Overlap, traces: bool) -> str:
    if cases.scored_differently or traces:
        return JUDGED_DIFFERENTLY
    return "The two share no case with the same id and content. Run both on one version of the dataset."


def collapse(cases: list[str]) -> str:
    return f"{counted(len(cases), 'critical case')} collapsed: {listed(cases)}."


def slid(slide: Shift) -> str:
    return (
        f"{moved(slide.baseline_rate, slide.candidate_rate)}, in a slow slide since the schedule's best runs."
    )


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
