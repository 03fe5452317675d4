"""The errors that users are meant to read. Each names the thing, the cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches


class Refusal(Exception):
    """A request that was turned down before anything was stored."""

    code = "invalid"
    status = 400

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.field = field
        self.source = ""

    def __str__(self) -> str:
        return ": ".join(part for part in (self.source, self.field, self.message) if part)


class Invalid(Refusal):
    pass


class Forbidden(Refusal):
    code = "forbidden"
    status = 403


class NotFound(Refusal):
    code = "not_found"
    status = 404


class Conflict(Refusal):
    code = "conflict"
    status = 409


class Outage(Exception):
    """The measurement broke, even after retries. It says nothing about the agent."""


class Halt(Outage):
    """An outage that every further call would meet too, such as a spent quota. It stops the run."""


class within:
    """Report refusals as lying under `field`: `cron` becomes `schedules[0].cron`."""

    def __init__(self, field: str) -> None:
        self._field = field

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Refusal):
            error.field = f"{self._field}.{error.field}".replace(".[", "[").strip(".")


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists the first few."""
    words = sorted(known)
    if nearest := get_close_matches(word.lower(), words, n=1):
        return f'Did you mean "{nearest[0]}"?'
    if not words:
        return "There are none yet."
    return f"Known: {', '.join(words[:20])}{', …' if len(words) > 20 else ''}."
