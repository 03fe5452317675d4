"""What a tool is, and what it may reach."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from everdict import specs

MAX_OUTPUT = 30_000

P = TypeVar("P", bound=specs.Spec)


class Grant(msgspec.Struct, frozen=True):
    path: Path
    writable: bool = False


@dataclass(frozen=True)
class Reach:
    """All that one agent's tools may touch. `hidden` paths stay closed even inside a grant."""

    grants: Mapping[str, Grant] = field(default_factory=dict)
    hidden: tuple[Path, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    shell: bool = False
    seconds: float = 30  # For one call of any tool but the shell.
    now: Callable[[], datetime] = lambda: datetime.now(UTC)


@dataclass(frozen=True)
class Tool(Generic[P]):
    """`run` raises a `Refusal` to tell the model what went wrong and what to do about it.

    A `read_only` tool changes nothing, so it can be a monitor's probe. After a crash, only such a tool or
    an `idempotent` one is called again.
    """

    name: str
    description: str
    parameters: type[P]
    run: Callable[[P, Reach], Awaitable[str]]
    read_only: bool = False
    idempotent: bool = False
    offered: Callable[[Reach], bool] = lambda reach: True

    @cached_property
    def schema(self) -> dict[str, Any]:
        _, components = msgspec.json.schema_components([self.parameters])
        return {key: value for key, value in components[self.parameters.__name__].items() if key != "title"}


def described(description: str, **limits: Any) -> msgspec.Meta:
    return msgspec.Meta(description=description, **limits)
