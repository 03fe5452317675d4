"""Proves that a process on this machine is dead, so that its work need not wait for its lease to expire.

Each process locks one byte of a file for as long as it lives. Unlike a process id, that is never reused.
"""

import fcntl
import os
import secrets
import socket
import threading
from functools import cache

from django.conf import settings
from msgspec import Struct

_setup = threading.Lock()


class Identity(Struct, frozen=True):
    host: str
    process: int
    descriptor: int


def identity() -> Identity:
    with _setup:
        return _identity(os.getpid())


@cache
def _identity(pid: int) -> Identity:
    descriptor = os.open(settings.HOME / "alive.lock", os.O_RDWR | os.O_CREAT, 0o600)
    process = secrets.randbits(60)
    fcntl.lockf(descriptor, fcntl.LOCK_EX, 1, process)
    file = os.fstat(descriptor)
    return Identity(
        f"{socket.gethostname()}:{file.st_dev}:{file.st_ino}:{file.st_ctime_ns}", process, descriptor
    )


def is_dead(host: str, process: int) -> bool:
    me = identity()
    if host != me.host or process == me.process:
        return False
    try:
        fcntl.lockf(me.descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, process)
    except OSError:
        return False
    fcntl.lockf(me.descriptor, fcntl.LOCK_UN, 1, process)
    return True
