"""Web, clock and workers as threads of one process."""

import logging
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import beat
from django.conf import settings

from everdict.celery import app
from everdict.errors import Invalid
from schedules import presence
from schedules.engine import hints, shutdown

log = logging.getLogger(__name__)

START_SECONDS = 10
WEB_OPTIONS: dict[str, Any] = {
    "threads": 8,
    "connection_limit": 500,
    "asyncore_use_poll": True,
    "max_request_body_size": 257 * 2**20,
    "ident": None,
    # Django heeds X-Forwarded-Proto only when the public address is https.
    "clear_untrusted_proxy_headers": False,
}


class Service:
    """Enter the parts that are wanted, then `wait`. Leaving a part drains it."""

    def __init__(self) -> None:
        self.open = threading.Event()  # Requests wait in the listen queue until this is set.
        self._threads: list[threading.Thread] = []
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self._interrupt)

    @contextmanager
    def web(self, application: Any, listener: socket.socket) -> Iterator[None]:
        from waitress.server import create_server

        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # It warns of every request that waits.
        server = create_server(application, sockets=[listener], **WEB_OPTIONS)

        def serve() -> None:
            self.open.wait()
            server.run()

        self._start("web server", serve)
        yield
        server.task_dispatcher.shutdown()

    @contextmanager
    def worker(self) -> Iterator[None]:
        hints.embedded_worker = True
        worker = app.WorkController(
            hostname=presence.own_name(presence.Part.WORKER),
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        )
        self._start("worker", worker.start)
        yield
        worker.stop()

    @contextmanager
    def clock(self) -> Iterator[None]:
        service = beat.Service(app, scheduler_cls=app.conf.beat_scheduler)
        thread = self._start("clock", service.start)
        yield
        service.stop()
        thread.join(settings.DRAIN_SECONDS)

    def wait(self) -> bool:
        """Until a signal comes, which gives True, or a part dies: half a service must not look alive."""
        while not shutdown.requested():
            if dead := [thread.name for thread in self._threads if not thread.is_alive()]:
                log.error("The %s stopped, so the whole service stops.", dead[0])
                shutdown.request(settings.DRAIN_SECONDS)
                return False
            time.sleep(0.2)
        return True

    def _start(self, name: str, target: Callable[[], object]) -> threading.Thread:
        self._threads.append(thread := threading.Thread(target=target, name=name, daemon=True))
        thread.start()
        return thread

    def _interrupt(self, *_: object) -> None:
        """The first signal lets the calls in flight reach their checkpoints, and a second does not."""
        shutdown.request(0 if shutdown.requested() else settings.DRAIN_SECONDS)


def wait_until_present() -> None:
    """Or else a service that is starting well would answer its first `/health` with a failure."""
    deadline = time.monotonic() + START_SECONDS
    while not all(map(presence.live, presence.Part)) and time.monotonic() < deadline:
        time.sleep(0.02)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Invalid(f"cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from None
