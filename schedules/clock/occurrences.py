"""What becomes of a due schedule's occurrences. Nothing here touches the database."""

from collections.abc import Sequence
from datetime import datetime

from everdict.wording import duration
from schedules import runs
from schedules.models import Run, Schedule, Status, Trigger

# Even with `catch_up: 0`, a clock needs a moment.
GRACE_SECONDS = 2.0
MOST_MISSES_RECORDED = 20


def due(schedule: Schedule, now: datetime) -> list[Run]:
    """Unsaved runs for what has come due, oldest first. All but the latest were missed."""
    assert schedule.next_fire_at
    delay, recurrence = schedule.delay, schedule.recurrence
    first, until = schedule.next_fire_at - delay, min(now - delay, schedule.end or now)
    missed, latest = recurrence.tally(first, until)
    found = _missed(schedule, first, missed, latest) if latest else []
    found.append(run := runs.occurrence(schedule, Trigger.SCHEDULE, latest or first))
    late = (now - delay - run.scheduled_for).total_seconds()
    if late > max(schedule.catch_up, GRACE_SECONDS):
        run.pass_over(
            Status.MISSED,
            f"No clock was running at its time. One came {duration(late)} later, "
            f"past the schedule's catch_up of {schedule.catch_up:,.0f} s.",
        )
    return found


def check_overlap(run: Run, policy: str, unfinished: Sequence[Run]) -> None:
    """Skip the run if the schedule's unfinished runs leave no room for it."""
    if policy == Schedule.Overlap.QUEUE_ONE:
        unfinished = [other for other in unfinished if other.status == Status.QUEUED]
    if policy != Schedule.Overlap.ALLOW and unfinished:
        other = unfinished[0]
        run.pass_over(Status.SKIPPED, f"Run {other.pk} was still {other.status}, and overlap is {policy}.")


def _missed(schedule: Schedule, first: datetime, count: int, latest: datetime) -> list[Run]:
    """After long downtime, the last record stands for all the rest."""
    moments = [first, *schedule.recurrence.preview(first, min(count, MOST_MISSES_RECORDED) - 1)]
    found = [runs.occurrence(schedule, Trigger.SCHEDULE, moment) for moment in moments]
    for run in found:
        run.pass_over(Status.MISSED, "No clock was running at its time, and only the latest is caught up.")
    if more := count - len(found):
        found[-1].reason += f" The same goes for the {more:,} after it, before {latest.isoformat()}."
    return found
