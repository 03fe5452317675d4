"""What the pages for schedules and runs are told about each kind of work."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import prefetch_related_objects

from everdict.admin.forms import Layout
from everdict.admin.home import Panel
from everdict.admin.visits import Visit
from schedules import results
from schedules.models import Run, Schedule


@dataclass(frozen=True)
class Result:
    """What a run made, in a few words, and the page that shows it."""

    noun: str
    text: str
    link: str
    verdict: str = ""


@dataclass(frozen=True)
class Kind:
    """`layout` is for the payload's keys. `results` takes many runs, so that a list costs one query.

    `notes` are labelled lines about one run, and `panel` tops a schedule's page.
    """

    about: str = ""
    layout: Layout = field(default_factory=Layout)
    results: Callable[[Sequence[Run]], Mapping[UUID, Result]] = lambda runs: {}
    notes: Callable[[Run], Iterable[tuple[str, str]]] = lambda run: ()
    panel: Callable[[Visit, Schedule], Panel | None] = lambda visit, schedule: None


KINDS: dict[str, Kind] = defaultdict(Kind)


@dataclass(frozen=True)
class Line:
    run: Run
    progress: results.Progress
    result: Result | None


def lines(runs: Iterable[Run]) -> list[Line]:
    runs = list(runs)
    prefetch_related_objects(runs, "leases")
    made: dict[UUID, Result] = {}
    for describe in {KINDS[run.kind].results for run in runs}:
        made |= describe([run for run in runs if KINDS[run.kind].results is describe])
    return [Line(run, results.progress(run), made.get(run.pk)) for run in runs]
