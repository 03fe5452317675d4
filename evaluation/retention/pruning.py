"""Drops what agents answered long ago. Scores, summaries, tallies and the ledger stay."""

import time
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from evaluation.comparison import baselines
from evaluation.retention.models import Dropping
from evaluation.scorecards.models import Scorecard, Trial
from everdict.workspaces.models import Workspace
from schedules.engine import leases, shutdown
from schedules.models import ACTIVE, Run

BATCH = 1000


def expired(workspace: Workspace, days: float) -> QuerySet[Scorecard]:
    """Baselines keep their outputs, since new graders are only comparable once those are rescored."""
    rescoring = Run.objects.filter(workspace=workspace, kind="rescore", status__in=ACTIVE)
    return (
        Scorecard.objects.filter(workspace=workspace, dropped_at=None)
        .filter(run__finished_at__lt=timezone.now() - timedelta(days))
        .exclude(pk__in=baselines.in_use(workspace))
        .exclude(run__in=[run.payload["source"] for run in rescoring])
    )


def drop(workspace: Workspace, days: float) -> int:
    """Gives the number of scorecards. Whatever an interrupted call left is finished too."""
    marked = sum(_mark(*each) for each in list(expired(workspace, days).values_list("pk", "run")))
    for dropping in Dropping.objects.filter(scorecard__workspace=workspace):
        if _blank(dropping.pk):
            dropping.delete()
    return marked


def _mark(scorecard: int, run: UUID) -> bool:
    """Comes first, so that a dropped output is never taken for an empty one."""
    with transaction.atomic():
        unmarked = Scorecard.objects.filter(pk=scorecard, dropped_at=None)
        if leases.lock(run).active or not unmarked.update(dropped_at=timezone.now()):
            return False
        Dropping.objects.create(scorecard_id=scorecard)
        return True


def _blank(scorecard: int) -> bool:
    """False if the process is stopping."""
    trials = list(Trial.objects.filter(scorecard=scorecard).values_list("pk", flat=True))
    for start in range(0, len(trials), BATCH):
        if shutdown.requested():
            return False
        began = time.monotonic()
        Trial.objects.filter(pk__in=trials[start : start + BATCH]).update(output="", detail={})
        if connection.vendor == "sqlite":
            time.sleep(time.monotonic() - began)  # Its one write lock has no queue, so leave gaps.
    return True
