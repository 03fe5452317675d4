"""Gives each run of a schedule its verdict as it ends."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from evaluation.catalog.harnesses import HARNESSES
from evaluation.comparison import alerts, confirm, history
from evaluation.comparison.models import Review
from evaluation.comparison.rescore.succession import stand_in
from evaluation.comparison.rules import pairing
from evaluation.comparison.rules.diff import Diff
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.summary import Summary
from evaluation.scorecards.tally import Tally, nearly_complete
from everdict.providers.supplies import pinned
from everdict.specs import digest
from schedules.models import Run, Status, Trigger


def prepare(scorecard: Scorecard, summary: Summary, tally: Tally) -> Callable[[], object]:
    """Work out the verdict, and give the function that stores it: a large diff must not hold locks."""
    run = scorecard.run
    place = Review(
        scorecard=scorecard,
        suite=pairing.suite(tally, traces=scorecard.dataset_id is None),
        complete=nearly_complete(summary.trials.scored, summary.trials.planned)
        and run.ending in ("", Status.INCOMPLETE),
    )
    if source := (run.pins or {}).get("rescored"):
        return partial(stand_in, place, source)
    if run.schedule_id is None or not tally.ids:
        return lambda: None
    place.schedule_id, place.answered_at, place.harness = run.schedule_id, run.created_at, _harness(scorecard)
    first = Review.objects.filter(rerun=run).first() if run.trigger == Trigger.CONFIRM else None
    # A run that met its spending limit, or was stopped, must not start another.
    may_rerun = place.complete and not run.ending and run.trigger != Trigger.CONFIRM
    diff = history.diff_at(first or place, scorecard, summary, tally, may_rerun=may_rerun, rerun=bool(first))
    place.record(diff)
    return partial(_store, place, run, diff)


def _harness(scorecard: Scorecard) -> str:
    models = HARNESSES.spec(scorecard.harness).models() if scorecard.harness else ()
    return digest((scorecard.pins.harness, [pinned(model, scorecard.pins.models) for model in models]))


def _store(place: Review, run: Run, diff: Diff | None) -> None:
    if diff and diff.borderline:
        place.rerun, place.complete = confirm.start(run, place.scorecard), False
        place.record(replace(diff, rerun=str(place.rerun.pk)))
    place.save()
    if not place.rerun and not confirm.awaited(run):
        alerts.announce(place)
