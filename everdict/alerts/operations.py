"""What people do with alerts, beyond defining them."""

import uuid
from datetime import datetime

from django.db.models import Prefetch, QuerySet
from django.utils import timezone
from msgspec import Struct, structs

from everdict.alerts import courier, destination
from everdict.alerts.channels.notice import Notice
from everdict.alerts.models import Alert, Delivery, Event
from everdict.alerts.section import ALERTS
from everdict.errors import Conflict, Halt, NotFound
from everdict.workspaces import vault
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace


class Probe(Struct, frozen=True):
    delivered: bool
    error: str | None


class DeliveryObject(Struct, frozen=True):
    alert: str
    status: str
    attempts: int
    error: str | None
    delivered_at: datetime | None


class EventObject(Notice, frozen=True):
    deliveries: list[DeliveryObject]


def send_test(actor: Actor, alert: Alert) -> Probe:
    """Reach the address now. Nothing is stored."""
    actor.require(Role.ADMIN, "test an alert")
    data = {"workspace": actor.workspace.name, "at": timezone.now(), "link": None}
    notice = Notice(str(uuid.uuid4()), "test", f'This is a test of the alert "{alert}".', data)
    error = destination.ping(alert) if alert.next_beat_at else destination.send(alert, notice)
    return Probe(error is None, str(error) if error else None)


def signing_key(actor: Actor, alert: Alert) -> str:
    """The key that Everdict made up, for the receiver to check signatures with."""
    actor.require(Role.ADMIN, "see a signing key")
    if name := ALERTS.spec(alert).signing_secret:
        raise Conflict(f'the alert "{alert}" signs with the secret "{name}", and secrets are never shown.')
    try:
        return vault.decrypt(alert.encrypted_signing_key, "the signing key")
    except Halt as error:
        raise Conflict(str(error)) from None


def redeliver(actor: Actor, event: Event) -> None:
    """Put the deliveries that were given up on back in the outbox, and end the others' pause."""
    actor.require(Role.MEMBER, "send an event again")
    left = event.deliveries.filter(alert__next_beat_at=None).exclude(status=Delivery.Status.DELIVERED)
    if not left.update(status=Delivery.Status.PENDING, due_at=None):
        raise Conflict("the event has no delivery that failed or is waiting.")


def events(workspace: Workspace) -> QuerySet[Event]:
    deliveries = Prefetch("deliveries", Delivery.objects.select_related("alert").order_by("pk"))
    rows = Event.objects.filter(workspace=workspace).select_related("workspace")
    return rows.prefetch_related(deliveries).order_by("-pk")


def find_event(workspace: Workspace, key: str) -> Event:
    try:
        return events(workspace).get(key=uuid.UUID(key))
    except (ValueError, Event.DoesNotExist):
        raise NotFound(f'there is no event "{key}". `everdict alerts events` shows the latest.') from None


def show(event: Event) -> EventObject:
    deliveries = [
        DeliveryObject(each.alert.name, each.status, each.attempts, each.error or None, each.delivered_at)
        for each in event.deliveries.all()
    ]
    return EventObject(**structs.asdict(courier.notice_of(event)), deliveries=deliveries)
