"""Who may work on a run. Leases come and go under the run's row lock, on the database's clock."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Now

from schedules.engine import liveness, shared_time
from schedules.models import ACTIVE, Lease, Run, Status

log = logging.getLogger(__name__)

LIFETIME = timedelta(seconds=15)
MAX_STALLS = 5

# This process knows that it is alive, even if a sleep or a busy database has kept it from saying so.
_in_use: set[int] = set()


class LeaseLost(Exception):
    """Another worker has taken over. Nothing more may be written."""


def lock(run_id: UUID | str) -> Run:
    return Run.objects.select_for_update(no_key=True).get(pk=run_id)


def runnable() -> QuerySet[Run]:
    """The runs that may be worked on now: started already, or first in line and not held."""
    ahead = Run.objects.filter(serial=OuterRef("serial"), status__in=ACTIVE, attended=False).filter(
        Q(status=Status.RUNNING) | Q(created_at__lt=OuterRef("created_at"), held=False)
    )
    first_in_line = Q(held=False) & (Q(serial="") | ~Exists(ahead))
    return Run.objects.filter(status__in=ACTIVE).filter(
        Q(status=Status.RUNNING) | ~Q(ending="") | first_in_line
    )


def unclaimed() -> QuerySet[Run]:
    """The runs that wait for a worker."""
    return runnable().filter(~Exists(Lease.objects.filter(run=OuterRef("pk"))), attended=False)


def survey(leases: QuerySet[Lease]) -> tuple[list[Lease], list[Lease]]:
    """Split leases, oldest first, into the live ones and those whose holder is gone."""
    live: list[Lease] = []
    gone: list[Lease] = []
    for lease in leases.annotate(now=Now()).order_by("pk"):
        lapsed = lease.expires_at < lease.now or liveness.is_dead(lease.host, lease.process)
        (gone if lapsed and lease.pk not in _in_use else live).append(lease)
    return live, gone


def reap(run: Run) -> list[Lease]:
    """Take away the leases of a locked run whose holders are gone, and give the others."""
    live, gone = survey(run.leases.all())
    for lease in gone:
        log.info("Attempt %s at run %s stopped answering.", lease.pk, run.pk)
        remove(run, lease, stalled=True)
    return live


def remove(run: Run, lease: Lease, *, stalled: bool = False) -> None:
    """End a lease on a locked run. Its unfinished chunks become free, and its counters join the run's."""
    final = Lease.objects.select_for_update().filter(pk=lease.pk).first()
    if final is None:
        raise LeaseLost
    run.done += final.done
    run.errors += final.errors
    run.usd += final.usd
    run.stalls = 0 if final.checkpoints else run.stalls + stalled
    if run.stalls >= MAX_STALLS and not run.ending:
        run.ending = Status.FAILED
        run.reason = f"Its worker died {MAX_STALLS} times in a row without progress. See the worker's log."
    run.queued_at = shared_time.now()
    run.save(update_fields=["done", "errors", "usd", "stalls", "ending", "reason", "queued_at"])
    final.delete()


def acquire(run_id: UUID | str, *, attending: bool = False) -> Lease | None:
    """A lease on the run, if this process has something to do for it."""
    me = liveness.identity()
    with transaction.atomic():
        run = Run.objects.select_for_update(no_key=True).filter(pk=run_id, status__in=ACTIVE).first()
        if run is None or (run.attended and not attending):
            return None
        if (run.held or run.serial) and not runnable().filter(pk=run_id).exists():
            return None
        live = reap(run)
        if live and (
            run.ending
            or len(live) >= run.concurrency
            or any(lease.process == me.process for lease in live)
            or not run.chunks.filter(done=False, lease=None).exists()
        ):
            return None
        if run.status == Status.QUEUED and not run.ending:
            if run.serial and _overtaken(run):
                return None
            run.status, run.started_at = Status.RUNNING, run.started_at or shared_time.now()
            run.save(update_fields=["status", "started_at"])
        # It wants no slots yet, so that the others keep theirs full while it sets up.
        return Lease.objects.create(run=run, host=me.host, process=me.process, expires_at=Now() + LIFETIME)


def _overtaken(run: Run) -> bool:
    """Two runs of one series can both look first while the older one's insert has not committed."""
    if connection.vendor == "sqlite":
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [run.serial])
    return Run.objects.filter(serial=run.serial, status=Status.RUNNING, attended=False).exists()


def check(lease: Lease) -> None:
    """Make sure of the lease for the rest of this transaction."""
    if not Lease.objects.filter(pk=lease.pk).update(expires_at=Now() + LIFETIME):
        raise LeaseLost


@contextmanager
def renewing(lease: Lease) -> Iterator[None]:
    """A thread of its own keeps the lease alive, however long one step of the work takes."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(LIFETIME.total_seconds() / 5):
            try:
                check(lease)
            except LeaseLost:
                return
            except DatabaseError as error:
                log.warning("A lease could not be renewed: %s", error)
            finally:
                connection.close()

    thread = threading.Thread(target=renew, name="lease", daemon=True)
    thread.start()
    _in_use.add(lease.pk)
    try:
        yield
    finally:
        _in_use.discard(lease.pk)
        over.set()
        thread.join()
