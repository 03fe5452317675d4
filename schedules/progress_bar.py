"""Shows a run's progress on standard error: a bar on a terminal, and now and then a line elsewhere."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db import Error as DatabaseError
from django.db import connection

from everdict.wording import dollars, duration
from schedules import results
from schedules.models import Run
from schedules.results import Progress

Draw = Callable[[Progress, str], None]


@contextmanager
def showing(run: Run, unit: str) -> Iterator[None]:
    over = threading.Event()
    thread = threading.Thread(target=_follow, args=(run.pk, unit, over), daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _follow(run_id: UUID, unit: str, over: threading.Event) -> None:
    display, interval = (_bar, 0.25) if sys.stderr.isatty() else (_lines, 5.0)
    began, first = time.monotonic(), None
    if over.wait(interval):
        return
    with display() as draw:
        while True:
            with suppress(DatabaseError):
                now = results.progress(Run.objects.get(pk=run_id))
                # What an earlier attempt did says nothing about this one's speed.
                if first is None:
                    began, first = time.monotonic(), now.done
                draw(now, _words(now, unit, (now.done - first) / max(time.monotonic() - began, 0.001)))
            if over.wait(interval):
                break
    connection.close()


def _words(now: Progress, unit: str, speed: float) -> str:
    parts = [f"{now.done:,}/{now.planned:,} {unit}", f"{now.errors:,} errors"]
    if now.usd:
        parts.append(dollars(now.usd))
    if speed > 0:
        parts.append(f"{duration((now.planned - now.done) / speed)} left")
    return ", ".join(parts)


@contextmanager
def _lines() -> Iterator[Draw]:
    yield lambda _, words: print(words, file=sys.stderr, flush=True)


@contextmanager
def _bar() -> Iterator[Draw]:
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(30), progress.TextColumn("{task.description}"))
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda now, words: bar.update(
            task, total=now.planned or None, completed=now.done, description=words, refresh=True
        )
