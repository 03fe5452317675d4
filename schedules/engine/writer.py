"""Commits checkpoints in groups: whatever has gathered goes into one transaction, under the lease."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import InterfaceError, InternalError, OperationalError, connection, transaction
from msgspec import Struct

from everdict.database import Row, Table
from everdict.spend.ledger import CHARGES, Call
from schedules.engine.leases import LIFETIME, LeaseLost
from schedules.models import Lease

log = logging.getLogger(__name__)

T = TypeVar("T")

# PostgreSQL reports a session that it timed out, and a standby that cannot write, as internal errors.
CONNECTION_ERRORS = (OperationalError, InterfaceError, InternalError)

# A late worker must not overwrite its successor's results: once its lease is gone, this matches no row.
_FENCE = (
    f"UPDATE {Lease._meta.db_table} SET checkpoints = checkpoints + 1, "
    "done = done + %s, errors = errors + %s, usd = usd + %s WHERE id = %s AND checkpoints = %s"
)


class Checkpoint(Struct):
    """Either a row for a table or code to run."""

    committed: asyncio.Future[Any]
    content: tuple[Table, Row] | Callable[[], Any]
    call: Call | None
    done: int
    errors: int
    result: Any = None
    error: Exception | None = None


def patiently(query: Callable[[], T]) -> T:
    """Calls in flight are paid for, so a database that drops out is waited for as long as a lease lasts."""
    give_up, warned = time.monotonic() + LIFETIME.total_seconds(), False
    while True:
        try:
            return query()
        except CONNECTION_ERRORS as error:
            if time.monotonic() > give_up:
                raise
            if not warned:
                log.warning("Waiting for the database: %s", error)
                warned = True
            connection.close()
            time.sleep(0.5)


class Writer:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        run = lease.run
        self._payer = (run.workspace_id, run.pk, run.schedule.key if run.schedule else "")
        self._count = 0
        self.usd = 0.0

    def write(self, group: list[Checkpoint]) -> None:
        usd = sum(item.call.bill.usd or 0.0 for item in group if item.call)
        patiently(lambda: self._commit(group, usd))
        self._count += 1
        self.usd += usd

    def _commit(self, group: list[Checkpoint], usd: float) -> None:
        with transaction.atomic(), connection.cursor() as cursor:
            done, errors = sum(item.done for item in group), sum(item.errors for item in group)
            cursor.execute(_FENCE, [done, errors, usd, self._lease.pk, self._count])
            if not cursor.rowcount:
                if Lease.objects.filter(pk=self._lease.pk).exists():
                    return  # The last try did commit, and only its reply was lost.
                raise LeaseLost
            rows: defaultdict[Table, list[Row]] = defaultdict(list)
            for item in group:
                if isinstance(item.content, tuple):
                    rows[item.content[0]].append(item.content[1])
                else:
                    _run(item, item.content)
                if item.call:
                    rows[CHARGES].append(item.call.row(*self._payer))
            for table, values in rows.items():
                table.write(values)


def _run(item: Checkpoint, write: Callable[[], Any]) -> None:
    """One job's mistake goes back to that job, and costs the others in the group nothing."""
    try:
        with transaction.atomic():
            item.result, item.error = write(), None
    except CONNECTION_ERRORS:
        raise
    except Exception as error:
        item.error = error


def announce(group: list[Checkpoint]) -> None:
    """Wake the jobs that wait for a committed group. Runs on their loop."""
    for item in group:
        if item.committed.done():
            continue
        if item.error:
            item.committed.set_exception(item.error)
        else:
            item.committed.set_result(item.result)


@contextmanager
def unsynced() -> Iterator[None]:
    """Spare checkpoints SQLite's wait for the disk. A power cut can then cost repeated calls, but no more."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=NORMAL")
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous=FULL")
