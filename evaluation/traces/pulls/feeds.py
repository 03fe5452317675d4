"""Which traces a pull takes, so that none is lost and none is scored twice.

Listing puts each new trace in its feed's pool. A pull that has listed its whole window empties the pool in
one transaction, and only then moves the watermark. What it leaves unscored goes back for the next.
"""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from django.db.models import F, QuerySet

from evaluation.catalog.datasets import CASE_ROWS, case_row
from evaluation.catalog.models import CaseRow
from evaluation.scorecards.models import Trial
from evaluation.traces.models import Feed, Pull, Sighting
from evaluation.traces.pulls.spec import PullPins, pins_of, spec_of
from evaluation.traces.trace import Listed
from evaluation.trial import Case
from everdict.database import Table
from everdict.specs import digest
from schedules.engine import chunks
from schedules.models import Run, Status

FIRST_WINDOW = timedelta(hours=24)
CHUNK_SIZE = 200
CUT_SHORT = (Status.INCOMPLETE, Status.FAILED, Status.CANCELED)

COLUMNS = ("feed_id", "trace_id", "scope", "started", "rank")
_LISTED = Table(Sighting, COLUMNS, key=2, update=("scope",))
_SAMPLED = Table(Sighting, (*COLUMNS, "case_id"), key=2, update=("case_id",))


def begin(run: Run, now: datetime) -> Pull:
    assert run.schedule
    # Platforms keep milliseconds, and a finer boundary would let a trace fall between two windows.
    now -= timedelta(microseconds=now.microsecond % 1000)
    pins, recent = pins_of(run), now - FIRST_WINDOW
    feed, _ = Feed.objects.select_for_update(no_key=True).get_or_create(
        schedule=run.schedule, source=pins.source, scope=pins.scope or "", defaults={"watermark": recent}
    )
    if feed.resumed_at != run.schedule.resumed_at:
        feed.watermark, feed.resumed_at = max(feed.watermark, recent), run.schedule.resumed_at
        feed.save()
        _take_back(feed)
        _pool(feed).filter(started__lt=recent.timestamp()).delete()
    return Pull.objects.create(run=run, feed=feed, start=feed.watermark, end=now)


def sight(pull: Pull, traces: Sequence[Listed]) -> None:
    feed = _locked(pull)
    # Another pull may have raised the watermark, and forgotten what it passed over below it.
    fresh = (trace for trace in traces if trace.started >= feed.watermark)
    _LISTED.write((feed.pk, it.id, it.scope, it.started.timestamp(), _rank(it.id)) for it in fresh)


def choose(pull: Pull) -> None:
    """Take the pool's sample, and plan a trial for each trace in it."""
    feed, run = _locked(pull), pull.run
    _take_back(feed)
    pool = _pool(feed)
    found = pool.count()
    sample = list(pool.order_by("rank").values_list("started", "pk")[: sample_size(found, pins_of(run))])
    pool.update(pull=pull)
    keys = [key for _, key in sorted(sample)]
    groups = (keys[start : start + CHUNK_SIZE] for start in range(0, len(keys), CHUNK_SIZE))
    chunks.add(run, [{"score": _reserve_cases(run, group)} for group in groups], planned=len(keys))
    Pull.objects.filter(pk=pull.pk).update(found=found, sampled=len(keys), cursor=None)

    feed.watermark = max(feed.watermark, pull.end - timedelta(seconds=spec_of(run).late))
    feed.save()
    passed_over = Sighting.objects.filter(pull__in=feed.pulls.filter(found__gt=F("sampled")), case=None)
    passed_over.filter(started__lt=feed.watermark.timestamp()).delete()


def defer(pull: Pull, cases: list[int]) -> None:
    """Leave traces that are not finished to a later pull."""
    pull.sightings.filter(case__in=cases).update(pull=None, case=None)
    chunks.add(pull.run, [], planned=-_drop(pull, pull.run.cases.filter(pk__in=cases)))


def reclaim(pull: Pull) -> int:
    """Before a run is continued: forget the traces that later pulls have taken. Gives their number."""
    _locked(pull)
    Pull.objects.filter(pk=pull.pk).update(settled=False)
    taken = pull.run.cases.exclude(pk__in=pull.sightings.exclude(case=None).values("case"))
    pull.run.scorecard.trials.filter(case__in=taken).delete()
    return _drop(pull, taken)


def _drop(pull: Pull, cases: QuerySet[CaseRow]) -> int:
    count, _ = cases.delete()
    Pull.objects.filter(pk=pull.pk).update(deferred=F("deferred") + count)
    return count


def _take_back(feed: Feed) -> None:
    """Errored traces stay with their run: some would fail, and be paid for, every night."""
    for pull in feed.pulls.filter(run__status__in=CUT_SHORT, settled=False):
        ended = Trial.objects.filter(scorecard__run=pull.run_id).exclude(outcome=Trial.Outcome.PENDING)
        unscored = pull.sightings.exclude(case=None).exclude(case__in=ended.values("case"))
        unscored.update(pull=None, case=None)
        Pull.objects.filter(pk=pull.pk).update(settled=True)


def _reserve_cases(run: Run, sightings: list[int]) -> list[int]:
    """The cases exist before their traces are fetched, so that a run cut short counts what it missed."""
    rows = list(Sighting.objects.filter(pk__in=sightings).values_list(*COLUMNS))
    CASE_ROWS.write(case_row(Case(id=case_id(row[1]), task=""), run=run.pk.hex) for row in rows)
    cases = sorted(run.cases.order_by("-pk").values_list("pk", flat=True)[: len(rows)])
    _SAMPLED.write((*row, case) for row, case in zip(rows, cases, strict=True))
    return cases


def case_id(name: str) -> str:
    return name if len(name) <= 200 else f"{name[:175]}-{digest(name)}"


def sample_size(found: int, pins: PullPins) -> int:
    return min(math.ceil(found * Fraction(str(pins.sample))), pins.limit or found)


def _rank(trace_id: str) -> int:
    return int(digest(trace_id)[:15], 16)


def _pool(feed: Feed) -> QuerySet[Sighting]:
    return feed.sightings.filter(pull=None)


def _locked(pull: Pull) -> Feed:
    return Feed.objects.select_for_update(no_key=True).get(pk=pull.feed_id)
