"""Which workers are alive."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import Error as DatabaseError
from django.db import connection
from django.db.models.functions import Now

from schedules.models import Presence

log = logging.getLogger(__name__)

SILENCE = timedelta(seconds=15)


def live_workers(lane: str) -> list[str]:
    workers = Presence.objects.filter(part=Presence.Part.WORKER, seen_at__gt=Now() - SILENCE)
    return [worker.name for worker in workers if lane in worker.lanes]


def report(name: str, lanes: Callable[[], list[str]], over: threading.Event) -> None:
    """Keep a worker listed until `over` is set."""
    while not over.is_set():
        try:
            columns = {"part": Presence.Part.WORKER, "lanes": lanes(), "seen_at": Now()}
            Presence.objects.update_or_create(name=name, defaults=columns)
            if over.wait(SILENCE.total_seconds() / 3):
                Presence.objects.filter(name=name).delete()
        except DatabaseError as error:
            log.warning("The worker could not report in: %s", error)
            connection.close()
            over.wait(1)
    connection.close()
