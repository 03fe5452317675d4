"""Tells every shift in this process that the process is stopping."""

import math
import time

deadline = math.inf
"""When calls in flight are given up, on the monotonic clock."""


def request(grace: float) -> None:
    """Start no more calls. Safe in a signal handler."""
    global deadline
    deadline = min(deadline, time.monotonic() + grace)


def requested() -> bool:
    return deadline < math.inf
