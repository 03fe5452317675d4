"""Runs: their list, live progress, cancel and retry."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from everdict.admin.pages import Done, action, menu, page, render
from everdict.admin.visits import Visit
from schedules import queue, runs
from schedules.admin.kinds import KINDS, lines
from schedules.models import Run, Status
from schedules.targets import TARGETS

menu("", 20, "Runs", "play_circle", "runs")


def history(visit: Visit, among: QuerySet[Run]) -> dict[str, Any]:
    """The context of `schedules/history.html`."""
    status = visit.asked("status")
    paged = visit.paged((among.filter(status=status) if status else among).defer("payload", "pins"), 25)
    listed = lines(paged)
    return {
        "page": paged,
        "lines": listed,
        "statuses": Status.values,
        "busy": any(run.active for run in paged),
    }


@page("runs/", "runs")
def list_runs(visit: Visit) -> HttpResponse:
    return render(visit, "schedules/runs.html", "Runs", **history(visit, runs.of(visit.workspace)))


@page("runs/<run_id>/", "run")
def show_run(visit: Visit, run_id: str) -> HttpResponse:
    run = runs.find(visit.workspace, run_id)
    target = TARGETS[run.kind]
    lanes = queue.snapshot(visit.workspace).lanes if run.active else []
    notes = (
        lane.problem or listed.note
        for lane in lanes
        for listed in (*lane.running, *lane.queued)
        if listed.id == run.pk
    )
    return render(
        visit,
        "schedules/run.html",
        f"Run of {run.schedule}" if run.schedule else f"{run.kind.capitalize()} run",
        run=run,
        line=lines([run])[0],
        notes=list(KINDS[run.kind].notes(run)),
        unit=target.unit,
        note=next(notes, None),
        may_retry=target.public and run.status in runs.RESUMABLE,
        asked=run.payload.items() if target.public else (),
    )


@action("runs/<run_id>/cancel/", "run-cancel")
def cancel(visit: Visit, run_id: str) -> Done:
    run = runs.cancel(visit.actor, runs.find(visit.workspace, run_id))
    return Done("The run is stopping." if run.active else "The run was canceled.")


@action("runs/<run_id>/retry/", "run-retry")
def retry(visit: Visit, run_id: str) -> Done:
    runs.retry(visit.actor, runs.find(visit.workspace, run_id))
    return Done("The run continues. What was measured is kept.")
