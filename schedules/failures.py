"""Tells people when work starts to fail and when it works again, and is silent in between."""

from typing import Any

from everdict.alerts.outbox import Kind, changed, emit
from schedules.models import Run, Status


def announce(run: Run, **_: Any) -> None:
    """Receives `run_ended`. Whoever canceled a run knows of it already."""
    if run.status == Status.CANCELED:
        return
    schedule = run.schedule
    # The turns of one session fail for one cause, whichever of its short-lived schedules began them.
    subject = f"schedule {schedule.pk}" if schedule and not schedule.owner else run.serial or run.kind
    if not changed(run.workspace_id, f"runs of {subject}", "" if run.healthy else "failing"):
        return
    name = f'"{schedule}"' if schedule else f"A {run.kind} run"
    if run.healthy:
        kind, message = Kind.RUN_RECOVERED, f"{name} ran to its end again."
    else:
        ending = "failed" if run.status == Status.FAILED else "is incomplete"
        kind, message = Kind.RUN_FAILED, f"{name} {ending}.\n{run.reason}".strip()
    data = {
        "schedule": schedule and schedule.key,
        "run": str(run.pk),
        "status": run.status,
        "reason": run.reason or None,
    }
    emit(run.workspace, kind, message, data, path=f"/admin/runs/{run.pk}/")
