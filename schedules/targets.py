"""What the engine asks of each kind of work. A target knows nothing of leases or Celery."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

import msgspec

from everdict.database import Row, Table
from everdict.spend.ledger import Call
from everdict.wording import printable
from everdict.workspaces.models import Workspace
from schedules.models import Run, Status

if TYPE_CHECKING:
    from everdict.providers.supplies import WorkspaceSupplies

P = TypeVar("P")
T = TypeVar("T")

Job = Callable[[], Awaitable[Iterable["Job"] | None]]
"""Holds one slot of the loop for at most one paid call and its checkpoint. Returns the jobs that follow.

It may be canceled at any await. Raising `Halt` ends the run as incomplete, and any other error as failed.
"""

Loader = Callable[[Any], Sequence[Job]]
"""Gives the jobs that a chunk's spec still needs, judging by what is stored. It runs off the event loop."""


class Work(Protocol):
    """A job's way to the database. Each awaitable is done once its transaction has committed."""

    run: Run
    supplies: "WorkspaceSupplies"

    def checkpoint(
        self, table: Table, row: Row, call: Call | None = None, *, done: int = 0, errors: int = 0
    ) -> Awaitable[None]:
        """The fast way to store one row, with the call that it cost and the progress that it makes."""

    def commit(
        self, write: Callable[[], T], call: Call | None = None, *, done: int = 0, errors: int = 0
    ) -> Awaitable[T]:
        """Like `checkpoint`, for any code that uses the ORM. It runs again if the database drops out."""


class Plan(msgspec.Struct, frozen=True):
    chunks: Sequence[Any] = ({},)
    planned: int = 1
    concurrency: int = 1


class Outcome(msgspec.Struct, frozen=True):
    """`save` runs in the transaction that ends the run. `healthy` lets a nearly complete run count."""

    status: Status = Status.SUCCEEDED
    reason: str = ""
    healthy: bool = False
    save: Callable[[], object] = lambda: None


class Estimate(msgspec.Struct, frozen=True):
    """The likely size of one run. `usd` is None when no call can be priced."""

    calls: int = 0
    usd: float | None = None
    basis: str = ""


class Target(Generic[P]):
    kind: ClassVar[str]
    public: ClassVar[bool] = True  # Whether users may write it as a schedule's payload.
    unit: ClassVar[str] = "steps"
    payload_type: type[P]

    def payload(self, stored: dict[str, Any]) -> P:
        return msgspec.convert(stored, self.payload_type)

    def check(self, workspace: Workspace, payload: P) -> None:
        """Refuse a payload that could not run."""

    def estimate(self, workspace: Workspace, payload: P) -> Estimate:
        return Estimate()

    def shape(self, runs: Sequence[Run]) -> None:
        """Adjust due runs before they are stored: set `serial` or `held`, or call `pass_over`.

        The clock holds their schedules' row locks, so take no other lock here.
        """

    def fired(self, runs: Sequence[Run]) -> None:
        """The runs that `shape` let through have been stored, in the same transaction."""

    def pin(self, workspace: Workspace, payload: P) -> dict[str, Any]:
        """What a run would use now, as JSON. A run whose pins differ from these is out of date."""
        return {}

    def plan(self, run: Run) -> Plan:
        """Runs once, in the transaction that stores `run.pins` and the chunks."""
        return Plan()

    def open(self, work: Work) -> Loader:
        """Get ready to work on a run. Each worker that takes part calls it once, off the event loop."""
        raise NotImplementedError

    def finish(self, run: Run) -> Outcome:
        """Judge the run by its stored rows, without writing. A stopped run may never have been planned."""
        return Outcome()

    def reopen(self, run: Run) -> int:
        """Forget what errored, so that working the chunks again redoes it. Gives how much stays done."""
        return run.done - run.errors

    def related(self) -> list[Any]:
        """The `prefetch_related` lookups that let `show` render many runs without a query for each."""
        return []

    def show(self, run: Run) -> dict[str, Any]:
        """This kind's part of the run object."""
        return {}

    def summarize(self, run: Run) -> list[str]:
        """The result in a few lines, for the terminal."""
        return []

    def follow_up(self, run: Run) -> Run | None:
        """The run that this one started to settle its result, for a command to wait for."""
        return None

    def regressed(self, run: Run) -> bool:
        return False

    def junit(self, run: Run) -> str:
        """A JUnit report. Unless a target knows better, the run is one test."""
        from xml.sax.saxutils import quoteattr

        failed = run.status != Status.SUCCEEDED
        error = f"<error message={quoteattr(printable(f'{run.status}. {run.reason}'))}/>" if failed else ""
        case = f"<testcase name={quoteattr(printable(str(run.schedule or run.kind)))}>{error}</testcase>"
        return f'<testsuite name="everdict" tests="1" errors="{failed:d}">{case}</testsuite>\n'


TARGETS: dict[str, Target[Any]] = {}


def register(*targets: Target[Any]) -> None:
    TARGETS.update({target.kind: target for target in targets})
