"""Alerts, and the events that were sent to them."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Max
from django.http import HttpResponse
from django.utils import timezone

from everdict.admin.entries import EntryPages
from everdict.admin.forms import Layout
from everdict.admin.home import Concern, on_home
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from everdict.alerts import operations
from everdict.alerts.kinds import Kind
from everdict.alerts.models import Alert, Delivery
from everdict.alerts.section import ALERTS
from everdict.errors import Outage
from everdict.workspaces.access import Role

REMEMBERED = timedelta(days=7)


def _deliveries(visit: Visit, alert: Alert) -> dict[str, Any]:
    reveals = visit.posted and visit.asked("reveal")
    return {
        "page": visit.paged(operations.events(visit.workspace).filter(deliveries__alert=alert), 25),
        "signing_key": operations.signing_key(visit.actor, alert) if reveals else "",
    }


EntryPages(
    ALERTS,
    "An alert is where events go: a signed webhook, or Slack, mail and others by an Apprise URL.",
    {
        "Address": lambda alert: alert.get("url") or alert.get("url_secret") or alert.get("url_env"),
        "Gets": lambda alert: (
            "a heartbeat" if alert.get("heartbeat") else ", ".join(alert.get("kinds", ["all"]))
        ),
    },
    Layout(
        {"": ("id", "url", "kinds")},
        {
            "url": "Stored encrypted. Only its start is shown again.",
            "kinds": f"Empty for all of: {', '.join(Kind.values)}.",
            "heartbeat": "Seconds between GETs, for a monitor that notices when they stop.",
        },
    ),
    "alerts/alert.html",
    _deliveries,
    role=Role.ADMIN,
).register("Workspace", 10, "notifications")

menu("", 30, "Events", "campaign", "events")


@page("events/", "events")
def list_events(visit: Visit) -> HttpResponse:
    return render(
        visit, "alerts/events.html", "Events", page=visit.paged(operations.events(visit.workspace), 25)
    )


@action("events/<key>/redeliver/", "event-redeliver")
def redeliver(visit: Visit, key: str) -> Done:
    operations.redeliver(visit.actor, operations.find_event(visit.workspace, key))
    return Done("The event will be sent again.")


@action("alerts/<name>/test/", "alert-test", Role.ADMIN)
def test(visit: Visit, name: str) -> Done:
    if error := operations.send_test(visit.actor, ALERTS.get(visit.workspace, name)).error:
        raise Outage(f"the test did not arrive: {error}")
    return Done("The test arrived.")


@on_home
def undelivered(visit: Visit) -> Iterator[Concern]:
    recent = Delivery.objects.filter(
        alert__workspace=visit.workspace, event__created_at__gt=timezone.now() - REMEMBERED
    )
    tried = recent.filter(attempts__gt=0).values("alert").annotate(last=Max("pk")).values("last")
    stuck = Delivery.objects.filter(pk__in=tried).exclude(status=Delivery.Status.DELIVERED).exclude(error="")
    beats = ALERTS.rows(visit.workspace).exclude(beat_error="").values_list("name", "beat_error")
    for name, error in (*stuck.values_list("alert__name", "error"), *beats):
        yield Concern(f"Alert {name}", f"It cannot be reached: {error}", url("alert", name))
