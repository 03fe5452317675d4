"""Decides what a rescore covers and how it scores, and starts it."""

from collections.abc import Iterator

from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.judges import JUDGES
from evaluation.catalog.models import Dataset, read_case
from evaluation.comparison.models import Review
from evaluation.comparison.rescore.spec import RescorePayload, RescoreRequest
from evaluation.scorecards import lookup, panel, selection
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import ScoredTarget
from evaluation.scorecards.spec import Judges, Pins, Subset, Watched
from everdict.errors import Conflict, Invalid
from everdict.providers.supplies import pin_models
from everdict.specs import Ref, digest
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.sections import to_json
from schedules import runs
from schedules.models import ACTIVE, Run
from schedules.targets import TARGETS


def start(actor: Actor, source: Scorecard, request: RescoreRequest, **columns: object) -> Run:
    """Start a rescore, or give the same one if it has not ended."""
    actor.require(Role.MEMBER, "rescore a scorecard")
    if lookup.ended(source).dropped_at:
        raise Conflict(f"retention has dropped the outputs of {source}. Rescore a later scorecard.")
    if not source.trials.filter(latency__isnull=False).exists():
        raise Conflict(f"{source} holds no answers to score. Run its schedule again.")
    watched = {
        name: source.run.payload[name] for name in Watched.__struct_fields__ if name in source.run.payload
    }
    payload = RescorePayload(
        source=str(source),
        original=(source.run.pins or {}).get("original", str(source)),
        pins=_pins(source, request),
        concurrency=request.concurrency or source.run.concurrency,
        without_folders=request.without_folders,
        **watched,
    )
    run = Run(
        workspace=actor.workspace, kind="rescore", payload=to_json(payload), lane=source.run.lane, **columns
    )
    with transaction.atomic():
        access.lock(actor.workspace)
        unfinished = runs.of(actor.workspace).filter(kind=run.kind, status__in=ACTIVE, ending="")
        if same := unfinished.filter(payload=run.payload, attended=run.attended).first():
            return same
        run.scheduled_for = timezone.now()
        return runs.start(run)


def _pins(source: Scorecard, request: RescoreRequest) -> Pins:
    """The source's answers, under the new scoring."""
    old, workspace = source.pins, source.workspace
    new = lookup.find(workspace, request.like).pins if request.like else _current(source)
    if (old.dataset is None) != (new.dataset is None):
        raise Invalid(
            "cannot mix a dataset's scorecard with a trace pull's. Name one of the same kind.", "like"
        )
    if request.judges is not None:
        new = _with_judges(source, new, request.judges)
    used = {Ref.of(judge.model).id for judge in panel.judges_of(workspace, new).values()}
    models = old.models | {name: version for name, version in new.models.items() if name in used}
    pins = replace(old, dataset=new.dataset, graders=new.graders, judges=new.judges, models=models)
    if new.dataset is None or source.dataset is None:
        return pins
    dataset = DATASETS.get(workspace, new.dataset)
    if not pins.judges and dataset.needs_judge:
        raise Invalid(f'nothing would score the case "{dataset.needs_judge}". Name a judge.', "judges")
    if dataset == source.dataset:
        return pins
    asked = dict(_questions(source.dataset, old.subset))
    answered = [key for key, question in _questions(dataset, None) if asked.get(key) == question]
    if not answered:
        raise Conflict(
            f"{dataset} asks none of the cases that {source} answered. Run the agent on it instead."
        )
    return replace(pins, subset=None if len(answered) == dataset.size else Subset(ids=answered))


def _current(source: Scorecard) -> Pins:
    """What the schedule would pin now. Once it is gone or does other work, the latest of the same judges."""
    review = Review.objects.filter(scorecard=source).select_related("schedule").first()
    schedule = review.schedule if review else None
    if schedule and not schedule.deleted_at and isinstance(target := TARGETS[schedule.kind], ScoredTarget):
        pins = Pins.among(target.pin(source.workspace, target.payload(schedule.payload)))
        if (pins.dataset is None) == (source.dataset is None):
            return pins
    return _with_judges(source, source.pins, [judge.id for judge in source.pins.judges])


def _with_judges(source: Scorecard, pins: Pins, wanted: Judges) -> Pins:
    judges = panel.resolve(source.workspace, wanted)
    models = pin_models(source.workspace, [JUDGES.spec(judge).model for judge in judges])
    return replace(pins, judges=[judge.ref for judge in judges], models=models)


def _questions(dataset: Dataset, subset: Subset | None) -> Iterator[tuple[str, str]]:
    """All that the agent was given of each case. A corrected `expected` leaves its answer valid."""
    for key, body in selection.select(dataset.cases.all(), subset, "key", "body"):
        case = read_case(body)
        yield key, digest((case.task, case.files, case.metadata))
