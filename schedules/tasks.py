"""The Celery side of the engine."""

import threading
from typing import Any

from celery import shared_task, signals
from django.conf import settings
from django.db import close_old_connections

from schedules import presence
from schedules.engine import attempts, shutdown

_over = threading.Event()


@shared_task(name="schedules.work")
def work(run_id: str) -> None:
    close_old_connections()
    attempts.attempt(run_id)


@signals.worker_ready.connect
def _report_in(sender: Any, **_: Any) -> None:
    def lanes() -> list[str]:
        return sorted(sender.app.amqp.queues.consume_from)

    threading.Thread(target=presence.report, args=(sender.hostname, lanes, _over), daemon=True).start()


@signals.worker_shutting_down.connect
def _drain(**_: Any) -> None:
    shutdown.request(settings.DRAIN_SECONDS)
    _over.set()
