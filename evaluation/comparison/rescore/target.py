"""The work of a rescore: copy each chunk's answers, and score what is left unscored."""

from collections.abc import Iterator
from typing import Any

from evaluation.catalog.datasets import CASE_ROWS, DATASETS
from evaluation.comparison.rescore.copies import Copier
from evaluation.comparison.rescore.spec import RescorePayload
from evaluation.scorecards import lookup, selection
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import ScoredTarget
from evaluation.scorecards.summary import cases_of
from evaluation.scorecards.trials import Trials
from everdict.database import json_text
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json
from schedules.engine.chunks import MAX_CHUNK_SIZE
from schedules.models import Run
from schedules.targets import Job, Loader, Plan, Work


class RescoreTarget(ScoredTarget[RescorePayload]):
    kind = "rescore"
    public = False
    payload_type = RescorePayload

    def pin(self, workspace: Workspace, payload: RescorePayload) -> dict[str, Any]:
        pins: dict[str, Any] = to_json(payload.pins)
        return pins | {"rescored": payload.source, "original": payload.original}

    def plan(self, run: Run) -> Plan:
        payload = self.payload(run.payload)
        source, pins = lookup.find(run.workspace, payload.source), payload.pins
        dataset = DATASETS.get(run.workspace, pins.dataset) if pins.dataset else None
        new = Scorecard.objects.create(
            workspace=run.workspace, run=run, dataset=dataset, harness=source.harness
        )
        rows = _same_keys(source, new) if dataset else _copied_cases(source, new)
        return Plan(list(_chunks(rows, pins.trials)), len(rows) * pins.trials, payload.concurrency)

    def open(self, work: Work) -> Loader:
        payload, scorecard = self.payload(work.run.payload), work.run.scorecard
        trials = Trials(work, scorecard, asks=False)
        copier = Copier(lookup.find(scorecard.workspace, payload.source), scorecard, payload.without_folders)

        def load(chunk: dict[str, Any]) -> list[Job]:
            rows, numbers = dict(chunk["cases"]), range(*chunk["numbers"])
            copies = copier.missing(rows, numbers)

            def store() -> list[Job]:
                copies.write()
                return trials.jobs([(row, number) for row in rows.values() for number in numbers])

            async def copy() -> list[Job]:
                return await work.commit(store, done=copies.done, errors=copies.errors)

            return [copy]

        return load


def _same_keys(source: Scorecard, new: Scorecard) -> list[tuple[int, int]]:
    """Each case's row in the source's version of the dataset, and in the new one."""
    old = dict(cases_of(source).values_list("key", "pk"))
    return [(old[key], row) for key, row in selection.select(cases_of(new), new.pins.subset, "key", "pk")]


def _copied_cases(source: Scorecard, new: Scorecard) -> list[tuple[int, int]]:
    """A pull's cases belong to its run, so its rescore needs its own."""
    cases = selection.select(cases_of(source), None, "key", "content", "grading", "tags", "body")
    CASE_ROWS.write((None, new.run_id.hex, *head, json_text(tags), body) for *head, tags, body in cases)
    old, copied = (cases_of(side).order_by("pk").values_list("pk", flat=True) for side in (source, new))
    return list(zip(old, copied, strict=True))


def _chunks(rows: list[tuple[int, int]], each: int) -> Iterator[dict[str, Any]]:
    step = max(1, MAX_CHUNK_SIZE // each)
    for start in range(0, len(rows), step):
        for first in range(0, each, MAX_CHUNK_SIZE):
            yield {"cases": rows[start : start + step], "numbers": (first, min(first + MAX_CHUNK_SIZE, each))}
