"""What all kinds of work that end in a scorecard have in common."""

from functools import partial
from typing import Any, TypeVar

import msgspec
from django.db.models import Count
from django.dispatch import Signal

from evaluation.catalog.harnesses import HARNESSES
from evaluation.scorecards import text
from evaluation.scorecards.models import Scorecard, StoredTally, Trial
from evaluation.scorecards.summary import Counts, Summary, add_up
from evaluation.scorecards.tally import Tally
from evaluation.scoring.lineup import JUDGE_PREFIX
from everdict.workspaces.sections import to_json
from schedules.models import Run, Status
from schedules.targets import Outcome, Target

P = TypeVar("P")

ENOUGH_SCORED = 0.98

scorecard_ended = Signal()
"""Sent with `scorecard` and `tally` in the transaction that ends its run, whose status is final by then."""


class ScoredTarget(Target[P]):
    unit = "trials"
    asks = False
    """Whether it calls the agent, rather than scoring answers that exist."""

    def finish(self, run: Run) -> Outcome:
        if (scorecard := scorecard_of(run)) is None:
            return Outcome()
        summary, tally = add_up(scorecard)
        trials, save = summary.trials, partial(_save, scorecard.pk, summary, tally)
        if trials.scored == trials.planned:
            return Outcome(save=save)
        reason = f"{trials.scored:,} of {trials.planned:,} scored."
        return Outcome(Status.INCOMPLETE, reason, trials.scored >= ENOUGH_SCORED * trials.planned, save)

    def reopen(self, run: Run) -> int:
        scorecard = run.scorecard
        in_folder = scorecard.harness and HARNESSES.spec(scorecard.harness).needs_folder
        errored = scorecard.trials.filter(outcome=Trial.Outcome.ERRORED)
        errored.filter(latency=None).delete()
        while batch := list(errored.select_related("case").defer("output", "detail")[:500]):
            for trial in batch:
                unmeasured = [name for name, score in trial.scores.items() if score["passed"] is None]
                regrades = not all(name.startswith(JUDGE_PREFIX) for name in unmeasured)
                if regrades and self.asks and (in_folder or trial.case.case.files):
                    trial.delete()  # Its grader may need the folder, which only the agent can make again.
                    continue
                trial.outcome = Trial.Outcome.PENDING
                trial.scores = {name: score for name, score in trial.scores.items() if name not in unmeasured}
                trial.save(update_fields=["outcome", "scores"])
        Scorecard.objects.filter(pk=scorecard.pk).update(summary=None, pass_rate=None)
        StoredTally.objects.filter(scorecard=scorecard).delete()
        return scorecard.trials.exclude(outcome=Trial.Outcome.PENDING).count()

    def related(self) -> list[Any]:
        return ["scorecard"]

    def show(self, run: Run) -> dict[str, Any]:
        scorecard = scorecard_of(run)
        return {"scorecard": scorecard and show(scorecard), "diff": None}

    def summarize(self, run: Run) -> list[str]:
        if (scorecard := scorecard_of(run)) is None:
            return []
        pins = scorecard.pins
        refs = [f"{ref.id}@{ref.version}" for ref in (pins.harness, pins.dataset) if ref]
        return [
            *[f"{'Scorecard':<12}{' on '.join(refs)}"] * bool(refs),
            *text.describe(summary_of(scorecard), self.unit),
        ]


def scorecard_of(run: Run) -> Scorecard | None:
    """None until the run is planned."""
    return getattr(run, "scorecard", None)


def summary_of(scorecard: Scorecard) -> Summary:
    """While its run is active a scorecard has counts, but no rates that could pass for the result."""
    if scorecard.summary is not None:
        return msgspec.convert(scorecard.summary, Summary)
    counts = dict(scorecard.trials.values_list("outcome").annotate(Count("pk")).order_by())
    counts.pop(Trial.Outcome.PENDING, None)
    planned = scorecard.run.planned
    return Summary(cases=planned // scorecard.pins.trials, trials=Counts(planned, **counts))


def show(scorecard: Scorecard) -> dict[str, Any]:
    pins, summary = scorecard.pins, summary_of(scorecard)
    return {
        "id": str(scorecard.run_id),
        "status": scorecard.run.status,
        "created_at": scorecard.created_at,
        "dataset": pins.dataset,
        "harness": pins.harness,
        "judges": pins.judges,
        "models": [{"id": name, "version": version} for name, version in pins.models.items()],
        **msgspec.structs.asdict(summary),
    }


def _save(scorecard_id: int, summary: Summary, tally: Tally) -> None:
    scorecard = Scorecard.objects.select_related("run").get(pk=scorecard_id)
    scorecard.summary, scorecard.pass_rate = to_json(summary), summary.pass_rate
    scorecard.save(update_fields=["summary", "pass_rate"])
    StoredTally.objects.create(scorecard=scorecard, encoded=tally.encode())
    scorecard_ended.send(Scorecard, scorecard=scorecard, tally=tally)
