"""Turns a pull's failing traces into cases of a dataset."""

from django.db import transaction
from msgspec import Struct
from msgspec.structs import replace

from evaluation.catalog.datasets import DATASETS, DatasetSpec
from evaluation.catalog.models import read_case
from evaluation.scorecards.models import Trial
from evaluation.traces.pulls.feeds import case_id
from evaluation.trial import Case
from everdict.errors import Conflict, Invalid
from everdict.specs import Id, Ref, Spec
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role
from schedules.models import Run


class PromotionSpec(Spec):
    """`traces` picks among the failing ones by id. Without it, all are taken."""

    dataset: Id
    traces: list[str] | None = None


class Promotion(Struct, frozen=True):
    """`skipped` traces had no input, or one that the dataset already asks."""

    dataset: Ref
    added: int
    skipped: int
    warning: str | None


def promote(actor: Actor, run: Run, spec: PromotionSpec) -> Promotion:
    """The new version has the latest one's cases and graders, and then a case for each new task."""
    actor.require(Role.MEMBER, "promote traces")
    failing = _failing(run, spec.traces)
    with transaction.atomic():
        access.lock(actor.workspace)
        row = DATASETS.rows(actor.workspace).filter(name=spec.dataset).order_by("-pk").first()
        cases = (
            [read_case(body) for body in row.cases.order_by("pk").values_list("body", flat=True)]
            if row
            else []
        )
        tasks, ids, before = {"", *(case.task for case in cases)}, {case.id for case in cases}, len(cases)
        for case in failing:
            if case.task not in tasks and case.id not in ids:
                tasks.add(case.task)
                cases.append(case)
        if added := len(cases) - before:
            graders = DATASETS.spec(row).graders if row else []
            row = DATASETS.save_cases(actor, DatasetSpec(id=spec.dataset, graders=graders), cases).row
    if row is None:
        raise Conflict("no failing trace recorded its input, so there is no task to make a case of.")
    warning = (
        f'The project "{row.project}" defines this dataset. Applying it again will leave these cases out.'
    )
    return Promotion(row.ref, added, len(failing) - added, warning if row.project else None)


def _failing(run: Run, wanted: list[str] | None) -> list[Case]:
    if not hasattr(run, "pull"):
        raise Conflict(f"this {run.kind} run has pulled no traces. Name the run of a pull.")
    trials = run.scorecard.trials.filter(outcome=Trial.Outcome.FAILED).select_related("case")
    cases = {}
    for trial in trials.defer("output", "detail").order_by("case").iterator():
        case = trial.case.case
        key, metadata = case.metadata["trace_id"], case.metadata | {"failure": trial.cause}
        cases[key] = replace(case, id=case_id(key), tags=["promoted"], metadata=metadata)
    for key in wanted or ():
        if key not in cases:
            raise Invalid(f'"{key}" is not a failing trace of this run.', "traces")
    if not cases:
        raise Conflict("no trace failed in this run, so there is nothing to promote.")
    return list(cases.values()) if wanted is None else [cases[key] for key in wanted]
