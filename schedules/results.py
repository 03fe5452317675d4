"""The run object, as the API and the commands show it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import prefetch_related_objects
from msgspec import Struct

from everdict.wording import duration
from schedules.models import Run
from schedules.targets import TARGETS


class Progress(Struct, frozen=True):
    planned: int
    done: int
    errors: int
    usd: float


def progress(run: Run) -> Progress:
    parts = [run, *run.leases.all()] if run.active else [run]
    return Progress(
        run.planned,
        sum(part.done for part in parts),
        sum(part.errors for part in parts),
        round(sum(part.usd for part in parts), 10),
    )


def show_all(runs: Iterable[Run]) -> list[dict[str, Any]]:
    runs = list(runs)
    prefetch_related_objects(runs, "schedule", "leases")
    by_kind = defaultdict(list)
    for run in runs:
        by_kind[run.kind].append(run)
    for kind, group in by_kind.items():
        prefetch_related_objects(group, *TARGETS[kind].related())
    return [show(run) for run in runs]


def show(run: Run) -> dict[str, Any]:
    return {
        "id": str(run.pk),
        "schedule": run.schedule.key if run.schedule else None,
        "kind": run.kind,
        "lane": run.lane,
        "trigger": run.trigger,
        "status": run.status,
        "reason": run.reason or None,
        "scheduled_for": run.scheduled_for,
        "started_at": run.started_at,
        "finished_at": run.finished_at,
        "progress": progress(run) if run.active else None,
        **TARGETS[run.kind].show(run),
    }


def summarize(run: Run) -> list[str]:
    """The result in a few lines. The first says how the run ended, so that no part is taken for the whole."""
    took = ""
    if run.started_at and run.finished_at:
        took = f" in {duration((run.finished_at - run.started_at).total_seconds())}"
    head = f"{run.schedule or run.kind}: {run.status}{took}. {run.reason}".strip()
    return [head, *TARGETS[run.kind].summarize(run), f"Run {run.pk}"]
