"""Which workers and clocks are alive."""

import os
import socket
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Max
from django.db.models.functions import Now

from schedules.engine import liveness
from schedules.models import Presence

SILENCE = timedelta(seconds=15)
REPORT_SECONDS = 4.0
EVERY_LANE = "*"

Part = Presence.Part


def report(part: Part, name: str, lanes: Sequence[str] = ()) -> None:
    me = liveness.identity()
    columns = {"part": part, "lanes": lanes, "host": me.host, "process": me.process, "seen_at": Now()}
    if not Presence.objects.filter(name=name).update(**columns):
        Presence.objects.filter(part=part, seen_at__lt=Now() - SILENCE).delete()
        Presence.objects.create(name=name, **columns)


def own_name(part: Part) -> str:
    return f"{part}-{os.getpid()}@{socket.gethostname()}"


def leave(name: str) -> None:
    Presence.objects.filter(name=name).update(process=None)


def live(part: Part) -> list[Presence]:
    recent = Presence.objects.filter(part=part, seen_at__gt=Now() - SILENCE).order_by("name")
    return [row for row in recent if row.process and not liveness.is_dead(row.host, row.process)]


def serves(worker: Presence, lane: str) -> bool:
    return lane in worker.lanes or EVERY_LANE in worker.lanes


def live_workers(lane: str) -> list[str]:
    return [worker.name for worker in live(Part.WORKER) if serves(worker, lane)]


def clock_alive() -> bool:
    """In embedded mode, this says whether any `serve` is running on this home."""
    return bool(live(Part.CLOCK))


def last_tick() -> datetime | None:
    latest: datetime | None = Presence.objects.filter(part=Part.CLOCK).aggregate(at=Max("seen_at"))["at"]
    return latest
