"""What every kind of source has in common."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Self

from evaluation.traces.trace import Finding, Listed, Page, Trace, Window
from everdict.errors import Halt, suggestion
from everdict.outbound.responses import TooLarge
from everdict.specs import EntrySpec, Id, Ref, Text
from everdict.supplies import Supplies

MAX_BATCH_BYTES = 32 * 2**20

_LONG_AGO = Window(datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 1, 2, tzinfo=UTC))


class Reader:
    """A connection to a source. Whatever cannot be done raises `Outage`, or `Halt` if retrying is useless."""

    noun = "project"
    page_size = 1000
    batch_size = 50

    async def scopes(self) -> dict[str, str]:
        """The name of each experiment, project or service, by its id."""
        raise NotImplementedError

    async def page(self, scopes: list[str], window: Window, cursor: Any = None) -> Page:
        """A trace that changes during the listing may be on two pages."""
        raise NotImplementedError

    async def read(self, batch: Sequence[Listed], tag: str) -> list[Trace]:
        """Raises `TooLarge` past `MAX_BATCH_BYTES`, and `ValueError` for content that is malformed."""
        raise NotImplementedError

    async def write(self, findings: Sequence[Finding]) -> dict[str, str]:
        """Put scores on their traces, harmless to repeat. Gives what went wrong, by trace id."""
        raise NotImplementedError

    async def probe(self, scope: str | None = None) -> list[str]:
        """Check the address, the credentials and the right to list traces. Gives the scopes' names."""
        if scopes := await self.resolve(scope):
            await self.page(scopes[:1], _LONG_AGO)
        return sorted((await self.scopes()).values())

    async def resolve(self, scope: str | None) -> list[str]:
        """The ids that a name or an id stands for. None stands for all."""
        scopes = await self.scopes()
        if scope is None:
            return sorted(scopes)
        if found := [key for key, name in scopes.items() if name == scope] or scopes.keys() & {scope}:
            return list(found)
        raise Halt(f'The source has no {self.noun} "{scope}". {suggestion(scope, scopes.values())}')

    async def fetch(self, wanted: Sequence[Listed], tag: str = "") -> list[Trace]:
        """Whole traces. One that the source cannot give yet is left out."""
        traces: list[Trace] = []
        size = self.batch_size
        while wanted:
            batch = wanted[:size]
            try:
                traces += await self.read(batch, tag)
            except (TooLarge, ValueError, RecursionError) as error:
                # One bad trace must not cost the others, so the batch is halved until it stands alone.
                if len(batch) > 1:
                    size = len(batch) // 2
                    self.batch_size = size if isinstance(error, TooLarge) else self.batch_size
                    continue
                traces.append(Trace(batch[0].id, unreadable=f"The trace cannot be read: {error}"))
                size = self.batch_size = type(self).batch_size
            wanted = wanted[len(batch) :]
        return traces


class Source(EntrySpec, tag_field="kind"):
    """A place where an agent's traces are kept. `scope` and `judges` serve pulls that name none."""

    reads_host: ClassVar[bool] = False
    takes_scores: ClassVar[bool] = True

    scope: Text | None = None
    judges: list[Id | Ref] = []

    def locate(self, folder: Path) -> Self:
        """Resolve paths against the project's folder."""
        return self

    def secrets(self) -> list[str]:
        return []

    def variables(self) -> list[str]:
        """The environment variables that it reads from the host."""
        return []

    def connect(self, supplies: Supplies) -> Reader:
        raise NotImplementedError
