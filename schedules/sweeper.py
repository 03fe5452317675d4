"""Frees the runs of dead workers, and sees that the broker holds hints for whatever waits."""

import logging

from django.conf import settings
from django.db import transaction
from django.db.models import Count

from schedules.engine import leases
from schedules.models import ACTIVE, Lease, Run

log = logging.getLogger(__name__)

# A worker takes waiting runs from the database, so a few hints set off any backlog.
MOST_HINTS = 32


def sweep() -> None:
    if (
        not Run.objects.filter(status__in=ACTIVE, held=False, attended=False).exists()
        and not Lease.objects.exists()
    ):
        return
    for run_id in {lease.run_id for lease in leases.survey(Lease.objects.all())[1]}:
        with transaction.atomic():
            leases.reap(leases.lock(run_id))
    if waiting := dict(leases.unclaimed().values_list("lane").annotate(Count("pk"))):
        _top_up(waiting if settings.CLUSTER else {"default": sum(waiting.values())})


def _top_up(waiting: dict[str, int]) -> None:
    """Counting what the broker holds needs no memory of what was sent, so a flush is mended at once."""
    from kombu.exceptions import OperationalError

    from everdict.celery import app

    with app.producer_or_acquire() as producer:
        try:
            producer.connection.ensure_connection(max_retries=0)
            for lane, runs in waiting.items():
                held = producer.channel.queue_declare(lane, durable=True, auto_delete=False).message_count
                for _ in range(min(runs, MOST_HINTS) - held):
                    app.send_task("schedules.work", queue=lane, producer=producer)
        except (OperationalError, *producer.connection.connection_errors) as error:
            log.warning("Runs are waiting, but the broker cannot be reached: %s", error)
