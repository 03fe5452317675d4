"""One `regression` alert when a schedule gets worse, and one `recovered` when it is well again."""

from datetime import datetime

from django.db.models import Q

from evaluation.comparison import history, text
from evaluation.comparison.models import Review
from evaluation.comparison.rules.diff import Diff
from evaluation.comparison.rules.wording import listed
from everdict.alerts.outbox import Kind, changed, emit
from schedules.models import Schedule

MAX_CASES = 100


def announce(review: Review, through: datetime | None = None) -> None:
    """Only the newest run speaks for its schedule. `through` extends it to its confirming rerun."""
    later = history.reviews(review.schedule_id).filter(answered_at__gt=through or review.answered_at)
    if not (diff := review.diff) or later.filter(Q(complete=True) | Q(verdict="regression")).exists():
        return
    schedule = review.schedule
    if diff.verdict == "regression":
        if changed(schedule.workspace_id, _subject(schedule), "regression"):
            _emit(Kind.REGRESSION, f"{schedule} got worse.", review, diff)
    # New judges end the old regression without saying whether it was fixed.
    elif review.complete and not diff.flag and forget(schedule) and diff.verdict != "not_comparable":
        _emit(Kind.RECOVERED, f"{schedule} has recovered.", review, diff)


def forget(schedule: Schedule) -> bool:
    """Close the schedule's open regression without an alert. Gives whether there was one."""
    return changed(schedule.workspace_id, _subject(schedule), "")


def _subject(schedule: Schedule) -> str:
    return f"verdict:{schedule.pk}"


def _emit(kind: Kind, title: str, review: Review, diff: Diff) -> None:
    schedule, scorecard = review.schedule, review.scorecard
    label, cases = ("Broke", diff.broke) if kind == Kind.REGRESSION else ("Fixed", diff.fixed)
    lines = [title, diff.reason]
    if cases:
        lines.append(f"{label}: {listed(cases)}")
    if diff.changes:
        lines.append(f"Changed: {text.changes(diff)}")
    data = {
        "schedule": schedule.key,
        "run": str(scorecard.run_id),
        "pass_rate": scorecard.pass_rate,
        **{name: getattr(diff, name) for name in ("verdict", "rules", "delta", "interval", "changes")},
        **{name: getattr(diff, name)[:MAX_CASES] for name in ("broke", "fixed", "collapsed")},
    }
    emit(schedule.workspace, kind, "\n".join(lines), data, path=f"/admin/scorecards/{scorecard}/diff/")
