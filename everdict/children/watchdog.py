"""Kills a worker's children when the worker dies, even by `kill -9`.

Each worker runs this file once as a script and tells it, through a pipe, which process groups are
alive. The kernel closes that pipe however the worker ends.
"""

import os
import signal
import sys
import threading
from contextlib import suppress


def kill_group(group: int) -> None:
    # macOS answers PermissionError for a group of zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


class _Watchdog:
    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._disown)

    def watch(self, group: int) -> None:
        with self._lock:
            self._groups.add(group)
            self._tell(group)

    def forget(self, group: int) -> None:
        with self._lock:
            self._groups.discard(group)
            self._tell(-group)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._groups: set[int] = set()
        self._pipe: int | None = None

    def _disown(self) -> None:
        # A fork that kept the pipe open would hide its parent's death.
        if self._pipe is not None:
            os.close(self._pipe)
        self._reset()

    def _tell(self, change: int) -> None:
        if self._pipe is not None:
            try:
                os.write(self._pipe, b"%d\n" % change)
                return
            except BrokenPipeError:
                os.close(self._pipe)
                self._pipe = None
        self._pipe = _start()
        os.write(self._pipe, b"".join(b"%d\n" % group for group in self._groups))


def _start() -> int:
    reading, writing = os.pipe()
    actions = [(os.POSIX_SPAWN_DUP2, reading, 0), (os.POSIX_SPAWN_CLOSE, 1), (os.POSIX_SPAWN_CLOSE, 2)]
    try:
        # In a group of its own, it survives the signal that ends the worker's whole group.
        argv = [sys.executable, "-I", "-S", __file__]
        os.posix_spawn(sys.executable, argv, {}, file_actions=actions, setpgroup=0)
    finally:
        os.close(reading)
    return writing


def _outlive_worker() -> None:
    groups = set()
    for change in map(int, sys.stdin.buffer):
        if change > 0:
            groups.add(change)
        else:
            groups.discard(-change)
    for group in groups:
        kill_group(group)


watchdog = _Watchdog()

if __name__ == "__main__":
    _outlive_worker()
