"""The diff of a schedule's new run against its history: baseline, slow slide, and what stays flagged."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from evaluation.comparison.rules import pairing, power, wording
from evaluation.comparison.rules.baseline import (
    Load,
    PastRun,
    comparable,
    rolling,
    since_accepted,
    then_and_now,
    wobble,
)
from evaluation.comparison.rules.counts import at_best, overall
from evaluation.comparison.rules.diff import Diff, Flag, Policy
from evaluation.comparison.rules.stratified import Estimate, estimate
from evaluation.comparison.rules.verdict import Stage, compare, hold_to_minimum, regressed
from evaluation.scorecards.tally import Tally, nearly_complete

Z_SLIDE = 4.0
"""Strict, because the best of many weeks is partly luck and the question is asked every night."""


def review(
    history: Sequence[PastRun],
    candidate: Tally,
    harness: str,
    load: Load,
    policy: Policy,
    *,
    pinned: str | None = None,
    rerun: bool = False,
) -> Diff | None:
    """None for a first run, unless it is below `min_pass_rate`.

    A confirming `rerun` takes the history of the run that it confirms, without that run.
    """
    load, history = cache(load), since_accepted(history)
    if not history and not pinned:
        alone = hold_to_minimum(Diff(verdict="inconclusive", reason=""), candidate, policy)
        return replace(alone, flag=Flag("min_pass_rate")) if alone.rules else None
    runs = comparable(history, candidate, load, policy.traces)
    standing = runs[0].flag if runs and not runs[0].accepted else None
    note = ""
    if pinned and runs and not pairing.common_ground(load(pinned), candidate, policy.traces):
        # A pin that new judges have outdated must not leave the schedule blind for good.
        pinned = next((run.id for run in runs if run.original == pinned), None)
        note = "" if pinned else "The pinned baseline is not comparable any more: rescore it, or pin another."
    latest = [run for run in runs if run.complete][:1] or runs[:1]
    # With no comparable run, the diff names the one that is most worth scoring again.
    fallback = latest or rolling(history, harness)[:1] or history[:1]
    baseline = [pinned] if pinned else [run.id for run in rolling(runs, harness) or fallback]
    previous = latest[0].id if latest else baseline[0]
    # Once a regression has alerted, a rerun would be paid for and tell nobody anything.
    stage: Stage = "rerun" if rerun else "first" if policy.confirm and not standing else "only"
    noise = wobble(runs, pairing.suite(candidate, policy.traces), sum(candidate.planned))
    diff = compare([load(run) for run in baseline], candidate, policy, load(previous), stage, noise)
    diff = replace(diff, baseline=baseline, previous=previous, reason=wording.sentences(diff.reason, note))
    if not pinned and (trend := _trend(runs, candidate, load, policy, noise)):
        week, tonight = trend
        if week.z <= -Z_SLIDE and week.delta <= -policy.tolerance / 2 and tonight <= week.delta / 2:
            slide = power.shift(week)
            diff = diff if diff.rules else regressed(replace(diff, slide=slide), "slide", wording.slid(slide))
        if standing and standing.rule == "slide":
            return _flagged(diff, candidate, standing, tonight)
    return _flagged(diff, candidate, standing, diff.delta)


def _trend(
    runs: Sequence[PastRun], candidate: Tally, load: Load, policy: Policy, noise: float
) -> tuple[Estimate, float] | None:
    """This week against the best earlier one, and the candidate's own delta from that."""
    best, recent = then_and_now(runs)
    if not best:
        return None
    tallies, paired = pairing.arrange([load(run.id) for run in (*best, *recent)], candidate, policy.traces)
    counts, tonight = [overall(tally) for tally in tallies], at_best(candidate)
    week = estimate(counts[: len(best)], [tonight, *counts[len(best) :]], paired, noise)
    alone = estimate(counts[: len(best)], [tonight], paired)
    return (week, alone.delta) if week and alone else None


def _flagged(diff: Diff, candidate: Tally, standing: Flag | None, delta: float | None) -> Diff:
    """A flag stands until a whole run wins back half of the drop.

    Otherwise one lucky night would announce a recovery, join the baseline, and start to absorb the drop.
    """
    if diff.rules:
        size = {"drop": diff.delta, "slide": diff.slide.delta if diff.slide else None}.get(diff.rules[0])
        # A slide is measured from further back than a drop, so it is the one that has to be won back.
        keep = standing and standing.rule == "slide"
        return replace(diff, flag=standing if keep else Flag(diff.rules[0], size))
    if standing is None:
        return diff
    still_down = delta is not None and standing.delta is not None and delta <= standing.delta / 2
    if still_down or not nearly_complete(candidate.scored, sum(candidate.planned)):
        reason = wording.sentences(
            diff.reason, "The earlier regression stands until it is fixed or accepted."
        )
        return replace(diff, flag=standing, reason=reason)
    return diff
