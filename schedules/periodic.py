"""Each armed schedule's django-celery-beat row.

Our scheduler leaves these rows out of its reload. A stock beat would send each one's task every minute,
and that task fires the schedule only if it is due.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from django.db.models import F, QuerySet

from schedules.models import Schedule

if TYPE_CHECKING:
    from django_celery_beat.models import PeriodicTask

TASK = "schedules.fire"


def mirror(schedule: Schedule) -> None:
    """Avoids `save`, whose change marker is one row that every edit in the cluster would queue up for."""
    from django_celery_beat.models import IntervalSchedule, PeriodicTask

    row = _rows([schedule])
    columns = {"enabled": schedule.next_fire_at is not None, "description": schedule.name}
    if schedule.deleted_at:
        for task in row:
            task.no_changes = True
            task.delete()
    elif not row.update(queue=schedule.lane, **columns):
        minute = {"every": 1, "period": IntervalSchedule.MINUTES}
        interval = IntervalSchedule.objects.filter(**minute).first() or IntervalSchedule.objects.create(
            **minute
        )
        task = PeriodicTask(name=_name(schedule), task=TASK, args=f"[{schedule.pk}]", **columns)
        task.interval, task.queue = interval, schedule.lane
        PeriodicTask.objects.bulk_create([task])


def count_fires(schedules: Iterable[Schedule], now: datetime) -> None:
    _rows(schedules).update(last_run_at=now, total_run_count=F("total_run_count") + 1)


def disable(schedules: Iterable[Schedule]) -> None:
    _rows(schedules).update(enabled=False)


def _rows(schedules: Iterable[Schedule]) -> "QuerySet[PeriodicTask]":
    from django_celery_beat.models import PeriodicTask

    rows: QuerySet[PeriodicTask] = PeriodicTask.objects.filter(name__in=[*map(_name, schedules)])
    return rows


def _name(schedule: Schedule) -> str:
    return f"{schedule.key} (schedule {schedule.pk})"
