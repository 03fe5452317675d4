"""The service that `agent NAME start` launches when none is running. No other service is ever ended."""

import fcntl
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from chores.agents import drivers
from everdict import home
from schedules import presence


def log_path() -> Path:
    return Path(settings.HOME, "service.log")


def launch() -> int | None:
    """Gives the id of the new process, or None if a service is alive already."""
    with home.exclusive(settings.HOME):
        if launched() or presence.clock_alive():
            return None
        # -P keeps folders of the user's, such as `chores`, from hiding our packages.
        command = [sys.executable, "-P", "-m", "everdict", "serve", "--no-port"]
        streams = [
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, str(log_path()), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        with _record().open("w") as record:
            fcntl.flock(record, fcntl.LOCK_EX)
            os.set_inheritable(record.fileno(), True)
            pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=streams, setsid=True)
            record.write(str(pid))
        return pid


def retire() -> bool:
    """End the launched service if no agent needs it. Waits, so that a `start` right after launches anew."""
    with home.exclusive(settings.HOME):
        if drivers.any_on() or not (pid := launched()):
            return False
        _send(pid, signal.SIGTERM)
    give_up = time.monotonic() + settings.DRAIN_SECONDS + 10
    while launched() == pid:
        if time.monotonic() > give_up:
            _send(pid, signal.SIGKILL)
        time.sleep(0.05)
    return True


def launched() -> int | None:
    """The service holds a lock on its record for life, so an id that was reused is never taken for it."""
    with suppress(FileNotFoundError), _record().open() as record:
        try:
            fcntl.flock(record, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(record.read() or 0) or None
    return None


def _record() -> Path:
    return Path(settings.HOME, "service.pid")


def _send(pid: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, number)
