"""Loops that must outlive any error, a database or broker outage above all."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection
from kombu.exceptions import OperationalError as BrokerError

from schedules.engine.writer import CONNECTION_ERRORS

log = logging.getLogger(__name__)


@contextmanager
def surviving(what: str) -> Iterator[None]:
    try:
        yield
    except BrokerError as error:
        log.warning("%s could not reach the broker: %s", what, error)
    except CONNECTION_ERRORS as error:
        log.warning("%s could not use the database: %s", what, error)
        connection.close()
    except Exception:
        log.exception("%s failed.", what)


def repeat(name: str, step: Callable[[], object], every: float, over: threading.Event) -> threading.Thread:
    """Start a thread that calls `step`, with a pause after each call, until `over` is set."""

    def loop() -> None:
        while not over.is_set():
            with surviving(name):
                step()
            over.wait(every)
        connection.close()

    thread = threading.Thread(target=loop, name=name, daemon=True)
    thread.start()
    return thread
