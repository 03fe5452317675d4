import time


def wait_for(condition, timeout=60, what=None, every=0.02):
    """The condition's first true value. The time-out only ends a test that would hang."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what or condition}."
        time.sleep(every)
    return value
