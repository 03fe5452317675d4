"""Loops that must outlive any error, a database outage above all."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection

from schedules.engine.writer import CONNECTION_ERRORS

log = logging.getLogger(__name__)

PAUSE_AFTER_ERROR = 3.0


@contextmanager
def surviving(what: str) -> Iterator[None]:
    try:
        yield
    except CONNECTION_ERRORS as error:
        log.warning("%s could not use the database: %s", what, error)
        connection.close()
    except Exception:
        log.exception("%s failed.", what)


class Repeater(threading.Thread):
    """Calls `step` from now until it is stopped, with a pause of `every` seconds after each call."""

    def __init__(self, name: str, step: Callable[[], object], every: float) -> None:
        super().__init__(name=name, daemon=True)
        self._step, self._every = step, every
        self._wake = threading.Event()
        self._over = False
        self.start()

    def run(self) -> None:
        while not self._over:
            pause = max(self._every, PAUSE_AFTER_ERROR)
            with surviving(self.name):
                self._step()
                pause = self._every
            if self._wake.wait(pause):
                self._wake.clear()
        connection.close()

    def hurry(self) -> None:
        self._wake.set()

    def stop(self) -> None:
        self._over = True
        self.hurry()
