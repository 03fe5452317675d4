"""Runs a borderline drop once more, and lets that rerun decide."""

from django.utils import timezone
from msgspec.structs import replace

from evaluation.comparison import alerts, history
from evaluation.comparison.models import Review
from evaluation.comparison.rules import wording
from evaluation.scorecards.models import Scorecard
from everdict.workspaces.sections import to_json
from schedules import runs
from schedules.models import Run, Trigger


def start(run: Run, scorecard: Scorecard) -> Run:
    """The same versions again, whatever `latest` has come to mean."""
    assert run.schedule
    pins = scorecard.pins
    payload = run.payload | to_json({"dataset": pins.dataset, "harness": pins.harness, "judges": pins.judges})
    columns = {"kind": run.kind, "payload": payload, "attended": run.attended}
    return runs.start(runs.occurrence(run.schedule, Trigger.CONFIRM, timezone.now(), **columns))


def awaited(run: Run) -> bool:
    """Whether `settle` is about to speak for this run."""
    return run.trigger == Trigger.CONFIRM and Review.objects.filter(rerun=run, complete=False).exists()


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
        diff = history.diff_again(first) or diff
    first.record(replace(diff, borderline=False, rerun=str(run.pk)))
    first.save()
    if second and not second.complete and not second.flag:
        second.flag = first.flag
        second.save(update_fields=["flag"])
    alerts.announce(first, through=run.created_at)
