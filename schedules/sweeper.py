"""Finds the runs that nobody is working on, and tells the workers again."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from schedules.engine import hints, leases
from schedules.models import Lease, Run

REPEAT_AFTER = timedelta(seconds=5)


def sweep() -> None:
    for run_id in {lease.run_id for lease in leases.survey(Lease.objects.all())[1]}:
        with transaction.atomic():
            leases.reap(leases.lock(run_id))
    due = leases.unclaimed().filter(Q(hinted_at=None) | Q(hinted_at__lt=Now() - REPEAT_AFTER))
    if runs := list(due.only("lane").order_by("created_at")[:2000]):
        Run.objects.filter(pk__in=[run.pk for run in runs]).update(hinted_at=Now())
        hints.send(runs)
