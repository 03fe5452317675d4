"""Stops a schedule that keeps failing from spending on."""

from typing import Any

from everdict.alerts.outbox import Kind, emit
from schedules import periodic
from schedules.models import Run, Schedule, Status, Trigger


def count_ending(run: Run, **_: Any) -> None:
    """Any healthy run clears the count. Only runs that the clock started add to it."""
    if run.schedule_id is None:
        return
    row = Schedule.objects.filter(pk=run.schedule_id)
    if run.healthy:
        row.filter(failures__gt=0).update(failures=0)
        return
    if run.trigger != Trigger.SCHEDULE or run.status == Status.CANCELED:
        return
    schedule = row.select_for_update(no_key=True).get()
    row.update(failures=(failures := schedule.failures + 1))
    if schedule.next_fire_at and schedule.pause_after and failures >= schedule.pause_after:
        count = f"{failures} failed runs in a row" if failures > 1 else "a failed run"
        pause(schedule.pk, f"It was paused after {count}. The last one: {run.reason or run.status}")


def pause(schedule_id: int, reason: str) -> None:
    """Reads as little of the row as it can, since the row may be what is wrong."""
    row = Schedule.objects.filter(pk=schedule_id)
    row.update(enabled=False, next_fire_at=None, pause_reason=reason)
    schedule = row.only("workspace", "key", "name").get()
    periodic.disable([schedule])
    message = f'The schedule "{schedule}" no longer fires.\n{reason}\nOnce it is mended, resume it.'
    data = {"schedule": schedule.key, "reason": reason}
    emit(schedule.workspace, Kind.AUTO_PAUSED, message, data, path=schedule.page)
