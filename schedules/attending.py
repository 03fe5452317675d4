"""Sees one run through from the command line: which run that is, and working on it or waiting for it."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection, transaction

from everdict.workspaces import access
from everdict.workspaces.access import Actor
from schedules import presence, runs, sweeper
from schedules.engine import attempts, leases, shutdown
from schedules.engine.writer import CONNECTION_ERRORS
from schedules.models import ACTIVE, Run, Schedule, Status
from schedules.targets import TARGETS

log = logging.getLogger(__name__)

INTERRUPT_GRACE_SECONDS = 2.0
DATABASE_PATIENCE_SECONDS = 30.0


def choose(actor: Actor, schedule: Schedule, *, retry: bool, say: Callable[[str], None]) -> Run:
    """The schedule's unfinished run if its inputs still match, and otherwise a new one."""
    target = TARGETS[schedule.kind]
    pins = target.pin(actor.workspace, target.payload(schedule.payload))

    def current(run: Run) -> bool:
        return run.kind == schedule.kind and (
            run.payload == schedule.payload if run.pins is None else run.pins == pins
        )

    real = schedule.runs.exclude(status__in=(Status.SKIPPED, Status.MISSED)).order_by("-created_at")
    for run in real.filter(status__in=ACTIVE):
        interrupted = (run.attended or run.started_at) and not leases.survey(run.leases.all())[0]
        if interrupted and (run.ending or not current(run)):
            if not run.ending:
                say(f"Run {run.pk} was interrupted, and its inputs have changed since. Starting afresh.")
                runs.cancel(actor, run, "It was superseded: its inputs changed while it was interrupted.")
            attempts.attempt(run.pk, attending=True)
    with transaction.atomic():
        access.lock(actor.workspace)  # Two commands started together must share one run.
        if ongoing := next(filter(current, real.filter(status__in=ACTIVE, ending="")), None):
            say(f"Continuing run {ongoing.pk}.")
            return _brought_up_to_date(ongoing, schedule)
        if retry:
            last = real.first()
            if last and last.status in runs.RESUMABLE and current(last):
                say(f"Retrying what run {last.pk} left unscored.")
                return _brought_up_to_date(runs.retry(actor, last, attended=not settings.CLUSTER), schedule)
            say("The last run left nothing to retry with these inputs. Starting a new one.")
        return runs.fire(actor, schedule, attended=not settings.CLUSTER)


def _brought_up_to_date(run: Run, schedule: Schedule) -> Run:
    """Settings that pin nothing may change between attempts, such as a concurrency that was too high."""
    run.payload, run.lane = schedule.payload, schedule.lane
    if run.pins is not None:
        payload = TARGETS[run.kind].payload(run.payload)
        run.concurrency = getattr(payload, "concurrency", run.concurrency)
    run.save(update_fields=["payload", "lane", "concurrency"])
    return run


def see_through(run: Run, say: Callable[[str], None]) -> Run:
    """Returns when the run has ended or the user interrupts. Only in a cluster do others do the work."""
    warned = False
    last_contact = next_sweep = time.monotonic()
    with _interruptible():
        while True:
            try:
                if not settings.CLUSTER:
                    attempts.attempt(run.pk, attending=True)
                run = Run.objects.get(pk=run.pk)
                if not run.active or shutdown.requested():
                    return run
                last_contact = time.monotonic()
                if settings.CLUSTER and last_contact > next_sweep + 1:
                    next_sweep = last_contact
                    sweeper.sweep()  # There may be no clock to do it.
                    if not warned and not presence.live_workers(run.lane):
                        warned = True
                        say(f"No worker is alive. Start one: celery -A everdict worker -Q {run.lane}")
            except CONNECTION_ERRORS as error:
                if not settings.CLUSTER or time.monotonic() > last_contact + DATABASE_PATIENCE_SECONDS:
                    raise
                log.warning("Waiting for the database: %s", error)
                connection.close()
                time.sleep(1)
            time.sleep(0.05)


@contextmanager
def _interruptible() -> Iterator[None]:
    """The first signal lets the calls in flight reach their checkpoints, and a second does not."""

    def interrupt(*_: object) -> None:
        shutdown.request(0 if shutdown.requested() else INTERRUPT_GRACE_SECONDS)

    before = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
