"""Work that an app wants done again and again. Register it in `AppConfig.ready`, by dotted path."""

FREQUENT: dict[str, float] = {}
HOUSEKEEPING: dict[str, float] = {}


def frequent(function: str, every: float = 1.0) -> None:
    """Call it in the clock's process, on a thread of its own. Several clocks may do so at once."""
    FREQUENT[function] = every


def housekeeping(task: str, every: float) -> None:
    """Send a Celery task to the default lane, as an ordinary periodic task."""
    HOUSEKEEPING[task] = every
