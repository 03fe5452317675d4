from typing import Any

from msgspec import Struct

from everdict.errors import Outage

SEND_SECONDS = 10.0


class Notice(Struct, frozen=True):
    """An event as it is sent, and so the body of a webhook. `data` has `link`, `workspace` and `at`."""

    id: str
    kind: str
    message: str
    data: dict[str, Any]


class Declined(Outage):
    """The receiver is up, and will not take this notice. It may well take the next."""
