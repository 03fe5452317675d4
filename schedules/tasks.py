"""The Celery side of the engine."""

import sys
import time
from functools import partial
from importlib import import_module
from typing import Any
from uuid import UUID

from celery import shared_task, signals
from django.conf import settings
from django.db import close_old_connections

from everdict import garbage
from schedules import periodic, presence, sweeper
from schedules.clock import firing
from schedules.engine import attempts, hints, shared_time, shutdown
from schedules.line import Line
from schedules.models import Run, Schedule
from schedules.repeating import Repeater, surviving

# After this long a thread goes back to the broker, where other tasks may be waiting.
STINT_SECONDS = 1.0

_line = Line([presence.EVERY_LANE])
_reporters: dict[str, Repeater] = {}


@shared_task(name="schedules.work")
def work(run_id: str | None = None) -> None:
    """Work on the runs whose turn it is. With none waiting, join the one that the hint names."""
    close_old_connections()
    leave_at = time.monotonic() + STINT_SECONDS
    with surviving("The worker"):
        while not shutdown.requested() and time.monotonic() < leave_at:
            with _line.turn() as waiting:
                if waiting:
                    _attempt(waiting)
                    run_id = None
                    continue
            if run_id and settings.CLUSTER:
                attempts.attempt(run_id)
            return


def _attempt(run_id: UUID) -> None:
    try:
        attempts.attempt(run_id)
    except Exception:
        # A run that breaks every attempt must not stay at the head of the line.
        Run.objects.filter(pk=run_id).update(queued_at=shared_time.now())
        raise


@shared_task(name=periodic.TASK)
def fire(schedule_id: int) -> None:
    """Only a stock beat sends this."""
    close_old_connections()
    with surviving("The worker"):
        firing.fire_due(shared_time.now(), Schedule.objects.filter(pk=schedule_id))
        sweeper.sweep()


@signals.beat_init.connect
@signals.celeryd_init.connect
def _require_broker(**_: Any) -> None:
    if not settings.CLUSTER and not hints.embedded_worker:
        sys.exit("error: EVERDICT_BROKER_URL is not set. Without a broker, run `everdict serve` instead.")


@signals.worker_init.connect
def _join(sender: Any, **_: Any) -> None:
    # Now, rather than while a run's slots stand empty.
    for module in ("everdict.outbound.transport", "everdict.providers.client", "regex"):
        import_module(module)
    garbage.settle()
    # A query waits for the interpreter several times, while a run's loop may keep it busy.
    sys.setswitchinterval(0.001)
    _line.lanes = sorted(sender.app.amqp.queues.consume_from) if settings.CLUSTER else [presence.EVERY_LANE]
    report = partial(presence.report, presence.Part.WORKER, sender.hostname, _line.lanes)
    _reporters[sender.hostname] = Repeater("The worker's report", report, presence.REPORT_SECONDS)


@signals.worker_shutting_down.connect
def _drain(**_: Any) -> None:
    shutdown.request(settings.DRAIN_SECONDS)


@signals.worker_shutdown.connect
def _sign_off(**_: Any) -> None:
    for name, reporter in _reporters.items():
        reporter.stop()
        reporter.join()
        with surviving("The worker's report"):
            presence.leave(name)
