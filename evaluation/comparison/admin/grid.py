"""A scorecard's cases against their trials, the worst first."""

from dataclasses import dataclass, field
from typing import Any

from evaluation.scorecards.models import Scorecard, Trial
from evaluation.scorecards.summary import cases_of
from evaluation.scorecards.tally import Tally
from everdict.admin.visits import Visit

MOST_CELLS = 20


@dataclass
class Row:
    id: str
    passed: int
    planned: int
    task: str = ""
    trials: list[Trial] = field(default_factory=list)

    @property
    def telling(self) -> Trial | None:
        """The trial that best shows what went wrong."""
        return min(self.trials, key=lambda trial: trial.outcome == Trial.Outcome.PASSED, default=None)


def grid(visit: Visit, scorecard: Scorecard) -> dict[str, Any]:
    """The tally picks the page's cases, so that only their trials are read."""
    tally = scorecard.tally()
    groups = _groups(tally, visit.asked("tag"), visit.asked("q"))
    showing = name if (name := visit.asked("show")) in groups else "all"
    order = sorted(groups[showing], key=lambda index: tally.passed[index] / (tally.planned[index] or 1))
    paged = visit.paged(order)
    rows = {
        tally.ids[index]: Row(tally.ids[index], tally.passed[index], tally.planned[index]) for index in paged
    }
    by_case = {}
    for stored in cases_of(scorecard).filter(key__in=rows):
        by_case[stored.pk] = row = rows[stored.key]
        row.task = row.task or stored.case.task
    trials = scorecard.trials.filter(case__in=by_case, number__lt=MOST_CELLS).defer("output", "detail")
    for trial in trials.order_by("case", "number"):
        by_case[trial.case_id].trials.append(trial)
    tabs = [(name, len(indices)) for name, indices in groups.items()]
    return {"page": paged, "rows": rows.values(), "tabs": tabs, "showing": showing}


def _groups(tally: Tally, tag: str, words: str) -> dict[str, list[int]]:
    among = tally.tags.get(tag, []) if tag else range(len(tally.ids))
    cases = [index for index in among if words in tally.ids[index]]
    failed = [index for index in cases if tally.failed[index]]
    return {
        "all": cases,
        "failed": failed,
        "flaky": [index for index in failed if tally.passed[index]],
        "errored": [index for index in cases if tally.errored[index]],
    }
