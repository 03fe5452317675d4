"""Gives a rescore its original's place in the schedule's history."""

from itertools import dropwhile
from uuid import UUID

from evaluation.comparison import alerts, history
from evaluation.comparison.models import Review

RECONSIDERED = 7
"""A rescore changes the verdicts of at most this many runs. Beyond that, they are a history of their own."""


def stand_in(place: Review, source_id: str) -> None:
    """Put a rescore where its answers belong in history, and judge again the runs that lacked it."""
    if not (source := Review.objects.filter(scorecard__run=UUID(source_id)).first()):
        return
    place.schedule_id, place.answered_at = source.schedule_id, source.answered_at
    place.harness, place.original = source.harness, source.original or source_id
    place.flag = None if source.accepted else source.flag
    place.save()
    later = history.reviews(place.schedule_id).filter(answered_at__gt=place.answered_at, original="")
    latest = list(later.filter(complete=True)[:RECONSIDERED])
    stranded = list(dropwhile(lambda review: review.verdict != "not_comparable", reversed(latest)))
    if place.complete and stranded:
        for review in stranded:
            review.record(history.diff_again(review))
            review.save()
        alerts.announce(stranded[-1])
