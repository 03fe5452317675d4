"""Runs the chores that wait for an event, with the event as their evidence."""

from typing import Any

import msgspec

from chores import occurrences
from chores.agents.task import Task
from chores.models import Chore
from everdict.alerts.models import Event
from everdict.errors import NotFound
from everdict.logs import current_run
from everdict.workspaces.sections import to_json
from schedules.models import Run

MAX_EVENTS = 10
MAX_EVIDENCE = 20_000


def on_event(event: Event, **_: Any) -> None:
    """Events that arrive while a run is pending join that run."""
    listening = Chore.objects.filter(workspace=event.workspace_id, deleted=False, spec__has_key="on")
    chores = [
        chore
        for chore in listening.order_by("pk")
        if (spec := chore.definition) and spec.enabled and event.kind in spec.events
    ]
    causes = _causes(event) if chores else set()
    for chore in chores:
        if chore.thread in causes:
            continue
        try:
            run = occurrences.queue(chore)
        except NotFound:
            continue  # It was deleted just now.
        task = msgspec.convert(run.payload, Task)
        events = [*task.events, _evidence(event)][-MAX_EVENTS:]
        run.payload = to_json(
            msgspec.structs.replace(task, events=events, causes=sorted({*task.causes, *causes}))
        )
        run.save(update_fields=["payload"])


def _causes(event: Event) -> set[str]:
    """Every chore on the way to this event. None of them runs for it, so no circle of chores can form."""
    keys = [key for key in (event.data.get("run"), current_run.get()) if key]
    payloads = Run.objects.filter(pk__in=keys, kind="chore").values_list("payload", flat=True)
    return {thread for payload in payloads for thread in (payload["thread"], *payload.get("causes", ()))}


def _evidence(event: Event) -> dict[str, Any]:
    encoded = msgspec.json.encode(event.data).decode()
    data = event.data if len(encoded) <= MAX_EVIDENCE else f"{encoded[:MAX_EVIDENCE]}…"
    return {"kind": event.kind, "message": event.message, "link": event.link, "data": data}
