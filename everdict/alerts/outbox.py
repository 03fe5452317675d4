"""Records events, in the transaction of whatever caused them. Sending them is the courier's job."""

from collections.abc import Mapping

from django.db import transaction
from django.dispatch import Signal

from everdict.alerts.kinds import Kind as Kind
from everdict.alerts.models import Alert, Condition, Delivery, Event
from everdict.specs import digest
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json

event_emitted = Signal()
"""Sent with `event` in the transaction that records it."""


def emit(
    workspace: Workspace,
    kind: Kind,
    message: str,
    data: Mapping[str, object] | None = None,
    *,
    path: str = "",
    once: str = "",
) -> Event | None:
    """`path` leads to the evidence. Of all events with the same `once`, only the first is recorded."""
    columns = {"kind": kind, "message": message, "data": to_json(data or {}), "path": path}
    with transaction.atomic():
        if once:
            event, created = Event.objects.get_or_create(columns, workspace=workspace, once=digest(once))
            if not created:
                return None
        else:
            event = Event.objects.create(workspace=workspace, **columns)
        alerts = Alert.objects.filter(workspace=workspace, next_beat_at=None).values_list("pk", "spec")
        Delivery.objects.bulk_create(
            Delivery(event=event, alert_id=pk) for pk, spec in alerts if kind in (spec.get("kinds") or [kind])
        )
        event_emitted.send(Event, event=event)
    return event


def changed(workspace: Workspace | int, subject: str, state: str) -> bool:
    """Put `subject` in `state`, and say whether that is news. Emit in the same transaction if it is.

    The empty state means that all is well, and is the one that every subject starts in.
    """
    owner = workspace if isinstance(workspace, int) else workspace.pk
    known = Condition.objects.filter(workspace=owner, subject=subject)
    if not state:
        return known.exists() and known.delete()[0] > 0
    _, created = Condition.objects.get_or_create({"state": state}, workspace_id=owner, subject=subject)
    return created or known.exclude(state=state).update(state=state) > 0
