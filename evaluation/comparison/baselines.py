"""Shows, accepts and pins a schedule's baseline."""

from uuid import UUID

import msgspec
from django.db import transaction

from evaluation.comparison import alerts, history
from evaluation.comparison.models import PinnedBaseline
from evaluation.comparison.rules import baseline
from evaluation.comparison.rules.diff import Flag
from evaluation.scorecards import lookup
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import ScoredTarget, summary_of
from evaluation.scorecards.tally import nearly_complete
from everdict.errors import Conflict, Invalid
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace
from schedules.models import Schedule
from schedules.targets import TARGETS


class Baseline(msgspec.Struct, frozen=True):
    """What the next run is held against, if its cases and harness stay the same."""

    schedule: str
    scorecards: list[str]
    pinned: bool
    flag: Flag | None
    """The regression that is open."""


def current(schedule: Schedule) -> Baseline:
    past = baseline.since_accepted(history.past_runs(history.reviews(schedule.pk)))
    # A rescore may only have tried a judge out, so it does not say what the next run will be like.
    last = next((run for run in past if not run.original or run.accepted), None)
    flag = last.flag if last and not last.accepted else None
    if pin := history.pinned(schedule.pk):
        return Baseline(schedule.key, [pin], True, flag)
    if not last:
        return Baseline(schedule.key, [], False, None)
    scorecard = lookup.find(schedule.workspace, last.id)
    tally = scorecard.tally()
    runs = baseline.comparable(past, tally, history.loader(tally), traces=scorecard.dataset_id is None)
    return Baseline(schedule.key, [run.id for run in baseline.rolling(runs, last.harness)], False, flag)


def accept(actor: Actor, schedule: Schedule, scorecard: Scorecard | None = None) -> Baseline:
    """Take a run, by default the latest, as the new normal. A pin moves to it."""
    _check(actor, schedule)
    with transaction.atomic():
        reviews = history.reviews(schedule.pk)
        review = (
            reviews.filter(scorecard=scorecard) if scorecard else reviews.filter(complete=True, original="")
        ).first()
        if review is None:
            which = f"{scorecard} is not a scored run" if scorecard else "there is no complete run"
            raise Conflict(f'{which} of the schedule "{schedule}". Run it first, or pin a scorecard.')
        if not review.complete:
            raise Conflict(f"{scorecard} is incomplete, or waits for its rerun. Accept a complete run.")
        reviews.filter(pk=review.pk).update(accepted=True)
        PinnedBaseline.objects.filter(schedule=schedule).update(scorecard=review.scorecard_id)
        alerts.forget(schedule)
    return current(schedule)


def pin(actor: Actor, schedule: Schedule, scorecard: Scorecard) -> Baseline:
    """Hold every later run against this one scorecard, which may be another schedule's."""
    _check(actor, schedule)
    trials = summary_of(scorecard).trials
    if scorecard.pass_rate is None or not nearly_complete(trials.scored, trials.planned):
        scored = f"{trials.scored:,} of {trials.planned:,} trials"
        raise Conflict(f"{scorecard} has scored {scored}. Pin one that has ended at least 98% scored.")
    with transaction.atomic():
        PinnedBaseline.objects.update_or_create({"scorecard": scorecard}, schedule=schedule)
        alerts.forget(schedule)
    return current(schedule)


def unpin(actor: Actor, schedule: Schedule) -> Baseline:
    _check(actor, schedule)
    PinnedBaseline.objects.filter(schedule=schedule).delete()
    return current(schedule)


def in_use(workspace: Workspace) -> set[int]:
    """The scorecards, by primary key, that some schedule's next diff may show."""
    watched = Schedule.objects.filter(workspace=workspace, deleted_at=None, reviews__isnull=False).distinct()
    pins = PinnedBaseline.objects.filter(schedule__workspace=workspace, schedule__deleted_at=None)
    used = set(pins.values_list("scorecard", flat=True))
    for schedule in watched:
        used.update(history.reviews(schedule.pk).values_list("pk", flat=True)[:1])
        used.update(
            Scorecard.objects.filter(run__in=map(UUID, current(schedule).scorecards)).values_list(
                "pk", flat=True
            )
        )
    return used


def _check(actor: Actor, schedule: Schedule) -> None:
    actor.require(Role.MEMBER, "change a baseline")
    if not isinstance(TARGETS[schedule.kind], ScoredTarget):
        raise Invalid(f'the schedule "{schedule}" makes no scorecards, so it has no baseline.')
