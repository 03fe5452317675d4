"""What differed between two scorecards besides their scores: versions, cost and latency."""

from msgspec.structs import replace

from evaluation.comparison.rules.diff import Change, Diff, Measure
from evaluation.comparison.rules.wording import JUDGED_DIFFERENTLY
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import summary_of
from evaluation.scorecards.spec import Pins
from evaluation.scorecards.summary import Summary
from evaluation.scoring.lineup import fingerprint, lineup
from everdict.specs import digest

Versions = dict[tuple[str, str], str]


def noted(diff: Diff, baseline: Scorecard, candidate: Scorecard, now: Summary) -> Diff:
    """`diff` with these differences. `now` is the candidate's summary, which may not be stored yet."""
    before = summary_of(baseline)
    old, new = _versions(baseline.pins), _versions(candidate.pins)
    changes = [Change(*key, old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)]
    reason = diff.reason
    if JUDGED_DIFFERENTLY in reason:
        reason += f" Score the earlier outputs the new way: `everdict rescore {baseline} --like {candidate}`."
    return replace(
        diff,
        reason=reason,
        changes=changes,
        usd_per_trial=_measure(_cost(baseline, before), _cost(candidate, now)),
        partly_priced=any(side.usage.unpriced_calls for side in (before, now)),
        latency=_measure(*(side.latency.p50 if side.latency else None for side in (before, now))),
    )


def _versions(pins: Pins) -> Versions:
    refs = {"dataset": pins.dataset, "harness": pins.harness}
    return {
        **{(kind, ""): f"{ref.id}@{ref.version}" for kind, ref in refs.items() if ref},
        **{("model", name): version for name, version in pins.models.items()},
        **{("judge", ref.id): ref.version for ref in pins.judges},
        **{("grader", name): fingerprint([spec])[:7] for name, spec in lineup(pins.graders).items()},
        **({("subset", ""): digest(pins.subset)[:7]} if pins.subset else {}),
        ("trials", ""): str(pins.trials),
    }


def _cost(scorecard: Scorecard, summary: Summary) -> float | None:
    """None for a rescore, which did not pay for its answers."""
    usage, tried = summary.usage, summary.trials.scored + summary.trials.errored
    if usage.usd is None or not tried or scorecard.run.kind == "rescore":
        return None
    return usage.usd / tried


def _measure(before: float | None, now: float | None) -> Measure | None:
    return None if before is None or now is None else Measure(before, now, now - before)
