"""/events, and what /alerts has beyond a section's endpoints."""

from typing import Any, Literal

from msgspec import Struct

from everdict.alerts import operations
from everdict.alerts.kinds import Kind
from everdict.alerts.models import Delivery
from everdict.alerts.operations import EventObject, Probe
from everdict.alerts.section import ALERTS
from everdict.api import Call, Page, Paging, endpoint, page, route
from everdict.specs import Id
from everdict.workspaces.access import Role

KindName: Any = Literal[tuple(Kind.values)]
StatusName: Any = Literal[tuple(Delivery.Status.values)]


class EventFilter(Paging):
    """`alert` and `status` choose the events that have such a delivery."""

    kind: list[KindName] = []
    alert: Id | None = None
    status: StatusName | None = None


class SigningKey(Struct):
    key: str


@endpoint(Role.VIEWER)
def list_events(call: Call, query: EventFilter) -> Page[EventObject]:
    """List the events and their deliveries, newest first."""
    rows = operations.events(call.workspace)
    if query.status and not query.alert:
        rows = rows.distinct()
    sent: dict[str, Any] = {"deliveries__alert__name": query.alert, "deliveries__status": query.status}
    return page(call, query, rows, lambda events: map(operations.show, events), kind__in=query.kind, **sent)


@endpoint(Role.VIEWER)
def show_event(call: Call, event_id: str) -> EventObject:
    """Show an event and its deliveries."""
    return operations.show(operations.find_event(call.workspace, event_id))


@endpoint(Role.MEMBER, 202)
def redeliver_event(call: Call, event_id: str) -> EventObject:
    """Try the deliveries that failed or are waiting again, now."""
    operations.redeliver(call.actor, operations.find_event(call.workspace, event_id))
    return operations.show(operations.find_event(call.workspace, event_id))


@endpoint(Role.ADMIN)
def send_test(call: Call, name: str) -> Probe:
    """Send a test message, and say whether it arrived."""
    return operations.send_test(call.actor, ALERTS.get(call.workspace, name))


@endpoint(Role.ADMIN)
def show_key(call: Call, name: str) -> SigningKey:
    """Show the key that a webhook is signed with."""
    return SigningKey(operations.signing_key(call.actor, ALERTS.get(call.workspace, name)))


urlpatterns = [
    route("alerts/<name>/test", post=send_test),
    route("alerts/<name>/key", get=show_key),
    route("events", get=list_events),
    route("events/<event_id>", get=show_event),
    route("events/<event_id>/redeliver", post=redeliver_event),
]
