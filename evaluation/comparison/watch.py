"""Gives each run of a schedule its verdict as it ends, reruns borderline drops, and raises the alerts."""

from collections.abc import Callable
from functools import partial
from itertools import dropwhile
from uuid import UUID

from django.utils import timezone
from msgspec.structs import replace

from evaluation.catalog.harnesses import HARNESSES
from evaluation.comparison import alerts, history
from evaluation.comparison.models import Review
from evaluation.comparison.rules import pairing, wording
from evaluation.comparison.rules.diff import Diff
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import summary_of
from evaluation.scorecards.summary import Summary
from evaluation.scorecards.tally import Tally, nearly_complete
from everdict.providers.supplies import pinned
from everdict.specs import digest
from everdict.workspaces.sections import to_json
from schedules import runs
from schedules.models import Run, Status, Trigger

RECONSIDERED = 7
"""A rescore changes the verdicts of at most this many runs. Beyond that, they are a history of their own."""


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
        return partial(_stand_in, place, source)
    if run.schedule_id is None or not tally.ids:
        return lambda: None
    place.schedule_id, place.answered_at, place.harness = run.schedule_id, run.created_at, _harness(scorecard)
    first = Review.objects.filter(rerun=run).first() if run.trigger == Trigger.CONFIRM else None
    # A run that met its spending limit, or was stopped, must not start another.
    may_rerun = place.complete and not run.ending and run.trigger != Trigger.CONFIRM
    diff = history.diff_at(first or place, scorecard, summary, tally, may_rerun=may_rerun, rerun=bool(first))
    place.record(diff)
    return partial(_store, place, run, diff)


def settle(run: Run, **_: object) -> None:
    """Receives `run_ended`. A confirming rerun decides the verdict of the run that it confirms."""
    if run.trigger != Trigger.CONFIRM or not (first := Review.objects.filter(rerun=run).first()):
        return
    if not (diff := first.diff) or not diff.borderline or first.scorecard.summary is None:
        return
    second = Review.objects.filter(scorecard__run=run).first()
    first.complete, moved = True, wording.moved(diff.baseline_rate or 0, diff.candidate_rate or 0)
    if second and (again := second.diff) and again.verdict == "regression":
        reason = f"{moved}, and a rerun confirmed it."
        diff = replace(diff, verdict="regression", reason=reason, rules=again.rules, flag=again.flag)
    elif second and second.complete:
        diff = replace(diff, reason=f"{moved}, but a rerun did not confirm it.")
    else:
        # A rerun that broke down says nothing, so the first run is judged as if it were alone.
        diff = _again(first) or diff
    first.record(replace(diff, borderline=False, rerun=str(run.pk)))
    first.save()
    if second and not second.complete and not second.flag:
        second.flag = first.flag
        second.save(update_fields=["flag"])
    alerts.announce(first, through=run.created_at)


def _harness(scorecard: Scorecard) -> str:
    models = HARNESSES.spec(scorecard.harness).models() if scorecard.harness else ()
    return digest((scorecard.pins.harness, [pinned(model, scorecard.pins.models) for model in models]))


def _store(place: Review, run: Run, diff: Diff | None) -> None:
    if diff and diff.borderline:
        place.rerun, place.complete = _rerun(run, place.scorecard), False
        place.record(replace(diff, rerun=str(place.rerun.pk)))
    place.save()
    if not place.rerun and not (run.trigger == Trigger.CONFIRM and _awaited(run)):
        alerts.announce(place)


def _awaited(rerun: Run) -> bool:
    return Review.objects.filter(rerun=rerun, complete=False).exists()


def _rerun(run: Run, scorecard: Scorecard) -> Run:
    """The same versions again, whatever `latest` has come to mean."""
    assert run.schedule
    pins = scorecard.pins
    payload = run.payload | to_json({"dataset": pins.dataset, "harness": pins.harness, "judges": pins.judges})
    columns = {"kind": run.kind, "payload": payload, "attended": run.attended}
    return runs.start(runs.occurrence(run.schedule, Trigger.CONFIRM, timezone.now(), **columns))


def _again(place: Review) -> Diff | None:
    scorecard = place.scorecard
    return history.diff_at(place, scorecard, summary_of(scorecard), scorecard.tally())


def _stand_in(place: Review, source_id: str) -> None:
    """Put a rescore where its answers belong in history, and judge again the runs that lacked it."""
    if not (source := Review.objects.filter(scorecard__run=UUID(source_id)).first()):
        return
    place.schedule_id, place.answered_at = source.schedule_id, source.answered_at
    place.harness, place.original = source.harness, source.original or source_id
    place.flag = None if source.accepted else source.flag
    place.save()
    later = history.reviews(place.schedule_id).filter(answered_at__gt=place.answered_at, original="")
    latest = list(later.filter(complete=True)[:RECONSIDERED])
    stranded = list(dropwhile(lambda review: review.verdict != "not_comparable", reversed(latest)))
    if place.complete and stranded:
        for review in stranded:
            review.record(_again(review))
            review.save()
        alerts.announce(stranded[-1])
