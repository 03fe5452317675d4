"""Log lines go to standard error, and carry the id of the run they were written for."""

import logging
from contextvars import ContextVar

current_run: ContextVar[str] = ContextVar("current_run", default="")


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_name_run)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s%(run)s: %(message)s"))
    logging.basicConfig(level=level, handlers=[handler])


def _name_run(record: logging.LogRecord) -> bool:
    record.run = f" run={run}" if (run := current_run.get()) else ""
    return True
