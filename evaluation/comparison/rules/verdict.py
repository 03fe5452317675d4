"""The diff of one scorecard against a given baseline."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import asdict, replace

from evaluation.comparison.rules import breakdown, pairing, power, wording
from evaluation.comparison.rules.counts import Counts, at_best, overall
from evaluation.comparison.rules.diff import Diff, Policy, Rule, Verdict
from evaluation.comparison.rules.evidence import Evidence, weigh
from evaluation.comparison.rules.stratified import Estimate
from evaluation.scorecards.statistics import Z_95, histogram, mean_rate
from evaluation.scorecards.tally import Tally

Z_TWICE = 1.6448536269514722
"""A run and its confirming rerun are each tested at 5%."""
Z_SHARED = 2.1700903775845606
"""That tightens toward 1.5% as more of the noise is of a kind that a rerun would only repeat."""
Z_CLEAR = 5.0
"""A drop this far beyond the noise is not worth paying for a rerun."""

Stage = Literal["only", "first", "rerun"]


def compare(
    baseline: Sequence[Tally],
    candidate: Tally,
    policy: Policy,
    previous: Tally | None = None,
    stage: Stage = "only",
    wobble: float = 0.0,
) -> Diff:
    """Judge `candidate` against baseline runs, newest first. `previous` defaults to the newest of them."""
    runs, paired = pairing.arrange(baseline, candidate, policy.traces)
    cases = pairing.overlap(baseline[0], candidate)
    if evidence := weigh(runs, candidate, paired, wobble):
        diff = _tested(evidence, list(baseline), candidate, policy, stage)
    elif cases.shared or not paired or not candidate.ids or not baseline[0].ids:
        diff = Diff(verdict="inconclusive", reason=wording.unscored(list(baseline), candidate))
    else:
        diff = Diff(verdict="not_comparable", reason=wording.incomparable(cases, policy.traces))
    was = runs[0] if paired and previous is None else pairing.align(previous or baseline[0], candidate)
    graders, judges = breakdown.by_scorer(runs, candidate, paired)
    diff = replace(
        diff,
        reason=wording.sentences(diff.reason, wording.partly_shared(cases) if evidence and paired else ""),
        test=("paired" if paired else "unpaired") if evidence else None,
        cases=cases,
        broke=breakdown.flipped(was, candidate),
        fixed=breakdown.flipped(candidate, was),
        flaky=breakdown.flaky(candidate),
        collapsed=breakdown.collapsed(runs, candidate, policy.critical) if paired else [],
        by_grader=graders,
        by_judge=judges,
        by_tag=breakdown.by_tag(runs, candidate, paired),
    )
    if diff.collapsed:
        diff = regressed(diff, "critical", wording.collapse(diff.collapsed))
    return hold_to_minimum(diff, candidate, policy)


def regressed(diff: Diff, rule: Rule, reason: str) -> Diff:
    """`diff` as a regression by one more rule."""
    rest = diff.reason if diff.rules or diff.verdict == "not_comparable" else ""
    reason = wording.sentences(reason, rest)
    return replace(diff, verdict="regression", reason=reason, rules=[*diff.rules, rule], borderline=False)


def hold_to_minimum(diff: Diff, candidate: Tally, policy: Policy) -> Diff:
    """Apply `min_pass_rate`, which needs no baseline."""
    if not policy.min_pass_rate or not candidate.scored:
        return diff
    # A rate exactly at the minimum must not fall below it by rounding.
    least, rate = policy.min_pass_rate - 1e-9, _rate(overall(candidate))
    if rate >= least:
        return diff
    below = f"The pass rate of {rate:.1%} is below the minimum of {policy.min_pass_rate:.1%}"
    if _rate(at_best(candidate)) < least:
        return regressed(diff, "min_pass_rate", f"{below}.")
    if diff.verdict in ("no_change", "improvement"):
        return replace(diff, verdict="inconclusive", reason=f"{below}, but the missing trials could lift it.")
    return diff


def _rate(counts: Counts) -> float:
    return mean_rate(histogram(zip(counts.passed, counts.failed, strict=True)))


def _twice(seen: Estimate) -> float:
    """A rerun draws new trials, but on the same night: a slow provider is still slow."""
    shared = 1 - seen.sampling_variance / seen.variance if seen.variance else 0.0
    return Z_TWICE + (Z_SHARED - Z_TWICE) * shared


def _tested(
    evidence: Evidence, baseline: list[Tally], candidate: Tally, policy: Policy, stage: Stage
) -> Diff:
    seen, shift = evidence.seen, power.shift(evidence.seen)
    detectable, moved = power.detectable(seen), wording.moved(seen.baseline_rate, seen.candidate_rate)
    fall = -max(seen.z, evidence.best.z)
    dropped = fall >= (Z_95 if stage == "only" else _twice(seen))
    borderline = dropped and stage == "first" and fall < Z_CLEAR
    # A drop that only the missing trials excuse is an open question, however small it is.
    settled = evidence.complete and seen.z > -Z_95
    needed = None
    verdict: Verdict = "inconclusive"
    if borderline:
        reason = f"{moved}, which may be noise. A rerun decides."
    elif dropped:
        verdict, reason = (
            "regression",
            f"{moved}, {'in two runs' if stage == 'rerun' else 'beyond the noise'}.",
        )
    elif settled and min(seen.z, evidence.worst.z) >= Z_95:
        verdict, reason = "improvement", f"{moved}, beyond the noise."
    elif settled and power.interval(evidence.worst)[0] > -policy.tolerance:
        verdict, reason = "no_change", f"{moved}. A drop of {wording.points(policy.tolerance)} is ruled out."
    elif not settled or shift.interval[0] > -policy.tolerance:
        reason = f"{moved}, but the missing trials could change that. {wording.unscored(baseline, candidate)}"
    else:
        needed = power.needed(seen, seen.cases if seen.cases > 1 else len(candidate.ids), policy.tolerance)
        reason = f"{moved}, within the noise. {wording.too_small(detectable, needed)}"
    return Diff(
        verdict=verdict,
        reason=reason,
        detectable=detectable,
        needed=needed,
        borderline=borderline,
        rules=["drop"] if verdict == "regression" else [],
        **asdict(shift),
    )
