"""Reads a schedule's past runs, and holds a scorecard against them."""

from uuid import UUID

import msgspec
from django.db.models import Q, QuerySet

from evaluation.comparison import changes
from evaluation.comparison.models import PinnedBaseline, Review
from evaluation.comparison.rules import pairing
from evaluation.comparison.rules.baseline import MEMORY, WEEK, Load, PastRun
from evaluation.comparison.rules.diff import Diff, Flag, Policy
from evaluation.comparison.rules.review import review
from evaluation.scorecards import lookup
from evaluation.scorecards.models import Scorecard, StoredTally
from evaluation.scorecards.scored import summary_of
from evaluation.scorecards.summary import Summary
from evaluation.scorecards.tally import Tally


def reviews(schedule_id: int) -> QuerySet[Review]:
    """Those with a score, newest first. A run that is being retried has none for the time being."""
    scored = Review.objects.filter(schedule=schedule_id, scorecard__pass_rate__isnull=False)
    return scored.order_by("-answered_at", "-pk")


def past_runs(among: QuerySet[Review]) -> list[PastRun]:
    """The latest runs, and enough healthy ones that no run of bad nights can push them out of sight."""
    rows = among.values_list(
        *("answered_at", "pk", "scorecard__run", "harness", "suite", "scorecard__run__planned"),
        *("scorecard__pass_rate", "complete", "flag", "original", "accepted"),
    )
    healthy = rows.filter(Q(flag__isnull=True) | Q(accepted=True), complete=True)
    found = sorted({row[:2]: row[2:] for row in (*rows[:WEEK], *healthy[:MEMORY])}.items(), reverse=True)
    return [
        PastRun(str(run), harness, suite, trials, rate, complete, flag and Flag(**flag), original, accepted)
        for _, (run, harness, suite, trials, rate, complete, flag, original, accepted) in found
    ]


def pinned(schedule_id: int) -> str | None:
    pins = PinnedBaseline.objects.filter(schedule=schedule_id, scorecard__pass_rate__isnull=False)
    return next((str(run) for run in pins.values_list("scorecard__run", flat=True)), None)


def loader(like: Tally) -> Load:
    """A fortnight of large tallies fits in memory because those of one suite share their text."""

    def load(run_id: str) -> Tally:
        tally = Tally.decode(StoredTally.objects.get(scorecard__run=UUID(run_id)).encoded)
        if pairing.same_cases(tally, like):
            text = {"ids": like.ids, "content": like.content, "scoring": like.scoring, "tags": like.tags}
            return msgspec.structs.replace(tally, **text)
        return tally

    return load


def policy_of(scorecard: Scorecard, *, may_rerun: bool = False) -> Policy:
    policy = msgspec.convert(scorecard.run.payload, Policy)
    return msgspec.structs.replace(
        policy, confirm=policy.confirm and may_rerun, traces=scorecard.dataset_id is None
    )


def diff_at(
    place: Review,
    scorecard: Scorecard,
    summary: Summary,
    tally: Tally,
    *,
    may_rerun: bool = False,
    rerun: bool = False,
) -> Diff | None:
    """The scorecard against the runs that came before `place`."""
    history = past_runs(reviews(place.schedule_id).filter(answered_at__lt=place.answered_at))
    policy, pin = policy_of(scorecard, may_rerun=may_rerun), pinned(place.schedule_id)
    diff = review(history, tally, place.harness, loader(tally), policy, pinned=pin, rerun=rerun)
    if diff is None or diff.previous is None:
        return diff
    previous = lookup.find(scorecard.workspace, diff.previous)
    return changes.noted(diff, previous, scorecard, summary)


def diff_again(place: Review) -> Diff | None:
    """An ended scorecard's verdict as history stands now, without a rerun."""
    scorecard = place.scorecard
    return diff_at(place, scorecard, summary_of(scorecard), scorecard.tally())
