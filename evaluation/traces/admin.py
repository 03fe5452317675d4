"""Sources of traces, and what pulls add to the pages for schedules and scorecards."""

from collections.abc import Iterable
from typing import Any

from evaluation.comparison.admin.scorecards import WATCH_HELP, results, schedule_panel
from evaluation.traces import promotion
from evaluation.traces.models import Source
from evaluation.traces.pulls import result
from evaluation.traces.section import SOURCES, probe
from everdict.admin.entries import EntryPages
from everdict.admin.forms import Layout
from everdict.admin.pages import Done, action, url
from everdict.admin.visits import Visit
from everdict.specs import parse
from schedules import runs
from schedules.admin.kinds import KINDS, Kind
from schedules.models import Run

_SCOPE = "The experiment, project or service. Empty for all."


def _probed(visit: Visit, source: Source) -> dict[str, Any]:
    return {"probe": probe(visit.actor, source.name) if visit.posted else None}


def _taken(run: Run) -> Iterable[tuple[str, str]]:
    return result.describe(result.result(pull)) if (pull := result.pull_of(run)) else ()


EntryPages(
    SOURCES,
    "A source is where your agent's production traces are kept. A pull scores them.",
    {
        "Kind": lambda source: source["kind"],
        "Where": lambda source: source.get("endpoint") or source.get("path"),
    },
    Layout({"": ("id", "endpoint", "path", "scope", "api_key_secret", "judges")}, {"scope": _SCOPE}),
    "traces/source.html",
    _probed,
).register("Catalog", 50, "input")

KINDS["pull"] = Kind(
    "Scores the production traces that have arrived since its last run.",
    Layout(
        {"What": ("source", "scope", "sample", "limit", "judges", "write_back")},
        WATCH_HELP
        | {
            "scope": _SCOPE,
            "limit": "Traces a run. Empty means 5,000 if there is a judge.",
            "sample": "The share of traces to score, up to 1.",
            "judges": "With none ticked, the source's own.",
            "write_back": "Put the scores on the traces at the source.",
        },
    ),
    results,
    _taken,
    schedule_panel,
)


@action("scorecards/<name>/promote/", "scorecard-promote")
def promote(visit: Visit, name: str) -> Done:
    run = runs.find(visit.workspace, name)
    wanted = parse(promotion.PromotionSpec, {"dataset": visit.asked("dataset")})
    made = promotion.promote(visit.actor, run, wanted)
    told = f"{made.added:,} added and {made.skipped:,} skipped. {made.warning or ''}"
    return Done(told.strip(), url("dataset", made.dataset.id))
