"""What every kind of harness has in common."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, Self

from evaluation.trial import Answer, Case
from everdict.specs import Ref, Seconds, VersionedSpec
from everdict.supplies import Supplies

Ask = Callable[[Case, int, Path | None], Awaitable[Answer]]
"""Runs trial number n of a case, in the trial's own folder if it has one.

An agent that breaks gives an `Answer` with a `failure`. A measurement that breaks raises `Outage`.
"""


class Harness(VersionedSpec, tag_field="kind"):
    """A way to put a case to an agent. A case's own `timeout` outranks the harness's."""

    runs_code: ClassVar[bool] = False
    needs_folder: ClassVar[bool] = False

    timeout: Seconds = 300

    def locate(self, folder: Path) -> Self:
        """Resolve paths against the project's folder, check them, and fingerprint the code they name."""
        return self

    def check_runnable(self) -> None:
        """Refuse what may be missing until a schedule uses this harness."""

    def models(self) -> list[Ref]:
        return []

    def secrets(self) -> list[str]:
        return []

    def variables(self) -> list[str]:
        """The environment variables that it reads from the host."""
        return []

    def connect(self, supplies: Supplies) -> Ask:
        raise NotImplementedError
