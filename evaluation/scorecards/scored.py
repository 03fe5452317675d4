"""What all kinds of work that end in a scorecard have in common."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Protocol, TypeVar

import msgspec
from django.db.models import Count

from evaluation.catalog.harnesses import HARNESSES
from evaluation.scorecards import text
from evaluation.scorecards.models import Scorecard, StoredTally, Trial
from evaluation.scorecards.summary import Counts, Summary, add_up
from evaluation.scorecards.tally import Tally, nearly_complete
from evaluation.scoring.lineup import JUDGE_PREFIX
from everdict.errors import Conflict
from everdict.wording import labelled
from everdict.workspaces.sections import to_json
from schedules.models import Run, Status
from schedules.targets import Outcome, Target

P = TypeVar("P")


class Reviewer(Protocol):
    """Gives scorecards their verdicts. `evaluation.comparison` builds on this app, so it plugs itself in."""

    lookup: str
    """What to prefetch from a run, for `diff`."""

    def prepare(self, scorecard: Scorecard, summary: Summary, tally: Tally) -> Callable[[], object]:
        """Gives what to call in the transaction that ends the run, once the scorecard is stored."""

    def diff(self, scorecard: Scorecard) -> object: ...
    def describe(self, scorecard: Scorecard) -> list[str]: ...
    def regressed(self, scorecard: Scorecard) -> bool: ...
    def rerun(self, scorecard: Scorecard) -> Run | None: ...
    def junit(self, scorecard: Scorecard) -> str: ...


class ScoredTarget(Target[P]):
    unit = "trials"
    asks = False
    """Whether it calls the agent, rather than scoring answers that exist."""
    reviewer: ClassVar[Reviewer]

    def finish(self, run: Run) -> Outcome:
        if (scorecard := scorecard_of(run)) is None:
            return Outcome()
        summary, tally = add_up(scorecard)
        review = self.reviewer.prepare(scorecard, summary, tally)
        trials, save = summary.trials, partial(_save, scorecard, summary, tally, review)
        if trials.scored == trials.planned:
            return Outcome(save=save)
        reason = f"{trials.scored:,} of {trials.planned:,} scored."
        return Outcome(Status.INCOMPLETE, reason, nearly_complete(trials.scored, trials.planned), save)

    def reopen(self, run: Run) -> int:
        scorecard = run.scorecard
        if scorecard.dropped_at:
            raise Conflict("retention has dropped this run's outputs, so it cannot go on. Start a new run.")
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
        return [self.reviewer.lookup]

    def show(self, run: Run) -> dict[str, Any]:
        scorecard = scorecard_of(run)
        return {
            "scorecard": scorecard and show(scorecard),
            "diff": scorecard and self.reviewer.diff(scorecard),
        }

    def summarize(self, run: Run) -> list[str]:
        if (scorecard := scorecard_of(run)) is None:
            return []
        pins = scorecard.pins
        refs = [f"{ref.id}@{ref.version}" for ref in (pins.harness, pins.dataset) if ref]
        return [
            *([labelled("Scorecard", " on ".join(refs))] if refs else []),
            *text.describe(summary_of(scorecard), self.unit),
            *self.reviewer.describe(scorecard),
        ]

    def follow_up(self, run: Run) -> Run | None:
        return self.reviewer.rerun(scorecard) if (scorecard := scorecard_of(run)) else None

    def regressed(self, run: Run) -> bool:
        return (scorecard := scorecard_of(run)) is not None and self.reviewer.regressed(scorecard)

    def junit(self, run: Run) -> str:
        if (scorecard := scorecard_of(run)) is None or scorecard.summary is None:
            return super().junit(run)
        return self.reviewer.junit(scorecard)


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
    if scorecard.run.active:
        scorecard.summary = None  # The run may have ended between reading it and reading its scorecard.
    pins, summary = scorecard.pins, summary_of(scorecard)
    return {
        "id": str(scorecard.run_id),
        "status": scorecard.run.status,
        "created_at": scorecard.created_at,
        "outputs_dropped_at": scorecard.dropped_at,
        "dataset": pins.dataset,
        "harness": pins.harness,
        "judges": pins.judges,
        "models": [{"id": name, "version": version} for name, version in pins.models.items()],
        **msgspec.structs.asdict(summary),
    }


def _save(scorecard: Scorecard, summary: Summary, tally: Tally, review: Callable[[], object]) -> None:
    scorecard.summary, scorecard.pass_rate = to_json(summary), summary.pass_rate
    scorecard.save(update_fields=["summary", "pass_rate"])
    StoredTally.objects.create(scorecard=scorecard, encoded=tally.encode())
    review()
