"""The one way that a schedule's row changes, whether a user, a chore or a session manages it."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from schedules import periodic
from schedules.models import Schedule

TIMING = ("cron", "rrule", "at", "timezone")
# What decides whether and when a schedule fires.
CLOCKWORK = (*TIMING, "enabled", "jitter", "start", "end", "max_runs")


def revise(schedule: Schedule, **columns: Any) -> set[str]:
    """Store a new schedule or change a stored one, and give the names of the columns that changed.

    The next fire is counted from now, so neither an edit nor the end of a pause replays the past.
    Permissions and `Recurrence.check` are the caller's part.
    """
    with transaction.atomic():
        if not (new := schedule.pk is None):
            lock(schedule)
        changed = {name for name, value in columns.items() if getattr(schedule, name) != value}
        if not (new or changed):
            return changed
        for name in changed:
            setattr(schedule, name, columns[name])
        now = timezone.now()
        if changed & {*TIMING, "armed"} and "anchor" not in columns:
            schedule.anchor = now
        if "enabled" in changed and schedule.enabled:
            schedule.pause_reason, schedule.failures, schedule.resumed_at = "", 0, now
        if new or changed & {*CLOCKWORK, "armed", "anchor", "deleted_at"}:
            # A new schedule counts from its anchor, so that a moment checked then cannot slip past.
            schedule.next_fire_at = schedule.fire_after(schedule.anchor if new else now)
        schedule.save()
        if schedule.armed:
            periodic.mirror(schedule)
    return changed


def remove(schedule: Schedule) -> None:
    """It never fires again. Its runs stay."""
    revise(schedule, deleted_at=timezone.now())


def lock(schedule: Schedule) -> None:
    """Bring the row up to date, and keep the clock off it for the rest of this transaction."""
    schedule.refresh_from_db(from_queryset=Schedule.objects.select_for_update(no_key=True))
