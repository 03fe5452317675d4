"""The service that `agent NAME start` launches when none is running. No other service is ever ended."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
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
        pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=streams, setsid=True)
        _record().write_text(str(pid))
        return pid


def retire() -> bool:
    """End the launched service if no agent needs it. Waits, so that a `start` right after launches anew."""
    with home.exclusive(settings.HOME):
        if drivers.any_on() or not (process := launched()):
            return False
        with suppress(psutil.NoSuchProcess):
            process.terminate()
    give_up = time.monotonic() + settings.DRAIN_SECONDS + 10
    while launched() == process:
        if time.monotonic() > give_up:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        time.sleep(0.05)
    return True


def _record() -> Path:
    return Path(settings.HOME, "service.pid")


def launched() -> psutil.Process | None:
    """After a reboot the recorded id may be another process's, which then started after the record."""
    with suppress(OSError, ValueError, psutil.Error):
        process = psutil.Process(int(_record().read_text()))
        ours = process.create_time() <= _record().stat().st_mtime + 2
        if ours and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None
