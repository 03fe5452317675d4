"""What comes back from a call to another server, and the ways in which nothing does."""

import codecs
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import msgspec

from everdict.errors import Outage


class TooSlow(Outage):
    pass


class TooLarge(Outage):
    pass


class Unreachable(Outage):
    def __init__(self, message: str, slow: bool = False) -> None:
        super().__init__(message)
        self.slow = slow


class Response(msgspec.Struct):
    """`seconds` is the time of the attempt that was answered, without waits and retries."""

    status: int
    head: Sequence[bytes]
    body: bytes
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode("utf-8-sig", "replace")

    def header(self, name: str) -> str:
        """Its value, or "" if there is none."""
        for line in reversed(self.head):  # A proxy's lines come before the server's.
            found, _, value = line.decode(errors="replace").partition(":")
            if found.lower() == name.lower():
                return value.strip()
        return ""

    def json(self, kind: Any = Any) -> Any:
        """The body as `kind`. Raises `ValueError` if it is not."""
        try:
            return msgspec.json.decode(self.body.removeprefix(codecs.BOM_UTF8), type=kind)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ValueError(str(error).replace("`", "")) from None

    def retry_after(self) -> float | None:
        """The seconds that the server asks its callers to wait."""
        for header, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
            with suppress(ValueError):
                if 0 <= (seconds := float(self.header(header)) * unit) < math.inf:
                    return seconds
        with suppress(ValueError, OverflowError):
            return max(0.0, parsedate_to_datetime(self.header("Retry-After")).timestamp() - time.time())
        return None
