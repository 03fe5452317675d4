"""Sends what is in the outbox: at least once, and to each alert in the order in which it happened."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import connection
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from everdict.alerts import destination
from everdict.alerts.channels.notice import SEND_SECONDS, Declined, Notice
from everdict.alerts.models import Alert, Delivery, Event
from everdict.alerts.section import ALERTS
from everdict.workspaces.models import Workspace

log = logging.getLogger(__name__)

CLAIM = timedelta(seconds=SEND_SECONDS + 10)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(seconds=2), timedelta(minutes=10)
GIVE_UP_AFTER = timedelta(days=3)
MAX_DECLINED_ATTEMPTS = 5
MAX_STARTS = 32

_UNCLAIMED = Q(claimed_until=None) | Q(claimed_until__lt=Now())


def notice_of(event: Event) -> Notice:
    about = {"workspace": event.workspace.name, "at": event.created_at, "link": event.link}
    return Notice(str(event.key), event.kind, event.message, event.data | about)


def pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING)


def dispatch() -> list[threading.Thread]:
    """Start sending all that is due. Each alert gets a thread, so that no receiver holds up the clock."""
    due = _heads(pending()).filter(_UNCLAIMED, Q(due_at=None) | Q(due_at__lte=Now()))
    return [_in_background(partial(_drain, head)) for head in due[:MAX_STARTS] if _claim(head)]


def beat() -> list[threading.Thread]:
    """Call the heartbeats that are due. It is their silence that tells of a dead clock."""
    threads = []
    for alert in Alert.objects.filter(next_beat_at__lte=Now()).order_by("next_beat_at")[:MAX_STARTS]:
        following = Now() + timedelta(seconds=ALERTS.spec(alert).heartbeat or 0)
        if Alert.objects.filter(pk=alert.pk, next_beat_at__lte=Now()).update(next_beat_at=following):
            threads.append(_in_background(partial(_ping, alert)))
    return threads


def flush(workspace: Workspace) -> list[Delivery]:
    """Give each alert of the workspace one attempt now, for a command that is about to exit.

    Returns the first delivery that is left at each alert.
    """
    waiting = pending().filter(alert__workspace=workspace)
    if not waiting.exists():
        return []
    for thread in [_in_background(partial(_insist, head)) for head in _heads(waiting)]:
        thread.join()
    return list(_heads(waiting).select_related("alert"))


def _heads(deliveries: QuerySet[Delivery]) -> QuerySet[Delivery]:
    """Only an alert's oldest delivery may go, lest `recovered` overtake its `regression`."""
    oldest = deliveries.values("alert").annotate(first=Min("pk")).values("first")
    return Delivery.objects.filter(pk__in=oldest).order_by("pk")


def _claim(delivery: Delivery) -> bool:
    """The attempt's number fences off a sender that comes back after its claim has run out."""
    free = pending().filter(_UNCLAIMED, pk=delivery.pk, attempts=delivery.attempts)
    delivery.attempts += 1
    return free.update(claimed_until=Now() + CLAIM, attempts=delivery.attempts) > 0


def _next(alert_id: int) -> Delivery | None:
    return pending().filter(alert=alert_id).order_by("pk").first()


def _insist(head: Delivery) -> None:
    """Wait for another process's attempt to end, or for its claim to, if it has died."""
    give_up = time.monotonic() + CLAIM.total_seconds() + 1
    while (current := _next(head.alert_id)) and time.monotonic() < give_up:
        if (
            current.error
            and not current.claimed_until
            and (current.pk, current.due_at) != (head.pk, head.due_at)
        ):
            return  # That attempt has just failed, and so would ours.
        if _claim(current):
            _drain(current)
            return
        time.sleep(0.1)


def _drain(delivery: Delivery) -> None:
    while _attempt(delivery) and (following := _next(delivery.alert_id)) and _claim(following):
        delivery = following


def _attempt(delivery: Delivery) -> bool:
    """Send a claimed delivery, and say whether it is out of the way."""
    mine = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts)
    if not (error := destination.send(delivery.alert, notice_of(delivery.event))):
        mine.update(status=Delivery.Status.DELIVERED, error="", claimed_until=None, delivered_at=Now())
        return True
    log.info('The alert "%s" could not be sent: %s', delivery.alert, error)
    age = timezone.now() - delivery.event.created_at
    hopeless = age > GIVE_UP_AFTER or (
        isinstance(error, Declined) and delivery.attempts >= MAX_DECLINED_ATTEMPTS
    )
    mine.update(
        status=Delivery.Status.FAILED if hopeless else Delivery.Status.PENDING,
        error=str(error),
        claimed_until=None,
        due_at=Now() + min(max(age / 4, SHORTEST_PAUSE), LONGEST_PAUSE),
    )
    return hopeless and isinstance(error, Declined)


def _ping(alert: Alert) -> None:
    if (error := str(destination.ping(alert) or "")) != alert.beat_error:
        Alert.objects.filter(pk=alert.pk).update(beat_error=error)


def _in_background(work: Callable[[], None]) -> threading.Thread:
    def run() -> None:
        try:
            work()
        except Exception as error:
            # The text of an unforeseen error could hold the address. The claim's end brings another try.
            log.error("Sending an alert broke off with %s.", type(error).__name__)
        finally:
            connection.close()

    thread = threading.Thread(target=run, name="alerts", daemon=True)
    thread.start()
    return thread
