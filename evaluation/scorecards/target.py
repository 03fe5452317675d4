"""The `scorecard` payload: a dataset put to a harness."""

from collections.abc import Iterator
from typing import Any

import msgspec
from django.conf import settings

from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.judges import JUDGES
from evaluation.catalog.models import Dataset, Harness, Judge
from evaluation.scorecards import panel, selection
from evaluation.scorecards.estimate import estimate
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import ScoredTarget
from evaluation.scorecards.spec import MAX_TRIALS_PER_RUN, Pins, ScorecardSpec
from evaluation.scorecards.trials import Trials
from everdict.errors import Invalid, within
from everdict.providers.supplies import pin_models
from everdict.specs import Ref
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json
from schedules.engine.chunks import spans
from schedules.models import Run
from schedules.targets import Estimate, Loader, Plan, Work


class ScorecardTarget(ScoredTarget[ScorecardSpec]):
    kind = "scorecard"
    payload_type = ScorecardSpec
    asks = True

    def check(self, workspace: Workspace, payload: ScorecardSpec) -> None:
        _, harness, _ = _resolve(workspace, payload)
        with within("harness"):
            HARNESSES.spec(harness).check_runnable()

    def estimate(self, workspace: Workspace, payload: ScorecardSpec) -> Estimate:
        return estimate(workspace, payload)

    def pin(self, workspace: Workspace, payload: ScorecardSpec) -> dict[str, Any]:
        dataset, harness, judges = _resolve(workspace, payload)
        if Ref.of(payload.harness).version == "latest":
            harness = HARNESSES.refreshed(harness)
        models = [*HARNESSES.spec(harness).models(), *(JUDGES.spec(judge).model for judge in judges)]
        pins = Pins(
            dataset=dataset.ref,
            subset=payload.subset,
            harness=harness.ref,
            trials=payload.trials,
            graders=DATASETS.spec(dataset).graders,
            judges=[judge.ref for judge in judges],
            models=pin_models(workspace, models),
        )
        return to_json(pins)

    def plan(self, run: Run) -> Plan:
        return plan_trials(run, self.payload(run.payload).concurrency)

    def open(self, work: Work) -> Loader:
        scorecard = work.run.scorecard
        trials = Trials(work, scorecard, asks=self.asks)
        return lambda chunk: trials.jobs(list(_pairs(chunk, scorecard.pins.trials)))


def _resolve(workspace: Workspace, payload: ScorecardSpec) -> tuple[Dataset, Harness, list[Judge]]:
    """What the payload names, if that could run. `latest` may have moved on since it was last checked."""
    dataset = DATASETS.resolve(workspace, payload.dataset, "dataset")
    harness = HARNESSES.resolve(workspace, payload.harness, "harness")
    judges = panel.resolve(workspace, payload.judges)
    if dataset.needs_judge and not judges:
        raise Invalid(
            f'nothing would score the case "{dataset.needs_judge}" of {dataset}. '
            "Add a judge, a grader or an expected answer.",
            "judges",
        )
    selection.check(dataset, payload.subset, payload.critical)
    if (planned := selection.count(dataset, payload.subset) * payload.trials) > MAX_TRIALS_PER_RUN:
        raise Invalid(f"makes {planned:,} trials. The limit is {MAX_TRIALS_PER_RUN:,} a run.", "trials")
    return dataset, harness, judges


def plan_trials(run: Run, concurrency: int) -> Plan:
    """Create the scorecard that the run's pins describe, and cut its trials into chunks."""
    pins = msgspec.convert(run.pins, Pins)
    assert pins.dataset
    assert pins.harness
    dataset, harness = DATASETS.get(run.workspace, pins.dataset), HARNESSES.get(run.workspace, pins.harness)
    Scorecard.objects.create(workspace=run.workspace, run=run, dataset=dataset, harness=harness)
    rows = [row for (row,) in selection.select(dataset.cases.all(), pins.subset, "pk")]
    each, planned = pins.trials, len(rows) * pins.trials
    chunks = [
        {
            "cases": rows[span.start // each : span[-1] // each + 1],
            "skip": span.start % each,
            "take": len(span),
        }
        for span in spans(planned, concurrency, shared=settings.CLUSTER)
    ]
    return Plan(chunks, planned, concurrency)


def _pairs(chunk: dict[str, Any], each: int) -> Iterator[tuple[int, int]]:
    for position in range(chunk["skip"], chunk["skip"] + chunk["take"]):
        yield chunk["cases"][position // each], position % each
