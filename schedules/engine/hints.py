"""Tells workers to look at a run. The database is the truth, so a hint may be lost or repeated."""

import logging
from collections.abc import Sequence
from functools import partial

from django.conf import settings
from django.db import transaction

from schedules.models import Run

log = logging.getLogger(__name__)

embedded_worker = False
"""Set by `serve`. Any other embedded process has no worker to tell, and leaves its rows to the sweeper."""


def send(runs: Sequence[Run]) -> None:
    """Hint at these runs once the current transaction has committed."""
    if runs and (settings.CLUSTER or embedded_worker):
        transaction.on_commit(partial(_publish, runs, None))


def invite(run: Run, present: int) -> None:
    """Ask one more worker to join a run that has chunks to spare. Each one `present` may take a hint too."""
    _publish([run] * (present + 1), expires=5)


def _publish(runs: Sequence[Run], expires: float | None) -> None:
    from kombu.exceptions import OperationalError

    from everdict.celery import app

    try:
        with app.producer_or_acquire() as producer:
            for run in runs:
                lane = run.lane if settings.CLUSTER else "default"  # One pool serves all embedded lanes.
                app.send_task("schedules.work", [str(run.pk)], queue=lane, expires=expires, producer=producer)
    except OperationalError as error:
        log.warning("The broker could not be reached, so the sweeper will try again: %s", error)
