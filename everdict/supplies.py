"""What code that calls the outside world is given, so that it needs no database of its own."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Protocol

from everdict.specs import Ref

if TYPE_CHECKING:
    from everdict.outbound import Http
    from everdict.providers.client import ModelClient


class Supplies(Protocol):
    """Ask while setting up, never on the event loop: these may query. What is missing raises `Halt`."""

    @property
    def http(self) -> "Http": ...

    def secret(self, name: str) -> str:
        """A workspace secret, which is from then on scrubbed from all that is stored."""

    def env(self, name: str) -> str:
        """A variable of this process's environment, scrubbed like a secret."""

    def model(self, ref: str | Ref) -> "ModelClient": ...

    def on_close(self, close: Callable[[], Awaitable[None]]) -> None:
        """Have `close` awaited on the event loop when the work is over."""
