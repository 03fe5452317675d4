"""Hands out a run's chunks."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import IntegrityError
from django.db.models import F

from everdict.database import Table, json_text
from schedules.engine import leases
from schedules.models import Chunk, Lease, Run

MAX_CHUNK_SIZE = 500

_CHUNKS = Table(Chunk, ("run_id", "spec", "done"))


def spans(total: int, concurrency: int, *, shared: bool = True) -> Iterator[range]:
    """Cut `total` items into chunks. `shared` ones shrink toward the end, so that workers finish together."""
    start, least = 0, max(concurrency // 4, 1) if shared else MAX_CHUNK_SIZE
    while start < total:
        size = min(max((total - start) // 5, least), MAX_CHUNK_SIZE)
        yield range(start, min(start + size, total))
        start += size


def add(run: Run, specs: Iterable[Any], planned: int = 0) -> None:
    """Also for a job that finds more work, inside `Work.commit`. `planned` adds to the run's total."""
    _CHUNKS.write((run.pk.hex, json_text(spec), False) for spec in specs)
    if planned:
        Run.objects.filter(pk=run.pk).update(planned=F("planned") + planned)


def claim(lease: Lease) -> Chunk | None:
    """The first free chunk. The lease is checked by the chunk's foreign key to it."""
    free = Chunk.objects.filter(run_id=lease.run_id, done=False, lease=None)
    try:
        while chunk := free.order_by("pk").first():
            if free.filter(pk=chunk.pk).update(lease=lease):
                break
    except IntegrityError:
        raise leases.LeaseLost from None
    return chunk


def complete(lease: Lease, chunk: int) -> None:
    if not Chunk.objects.filter(pk=chunk, lease=lease).update(done=True):
        raise leases.LeaseLost
