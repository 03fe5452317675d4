from collections.abc import Iterator
from typing import Any

from everdict import command
from everdict.wording import counted, table, timestamp
from schedules import queue
from schedules.queue import ActiveRun, Lane


class Command(command.Command):
    help = "Show what is running, queued and next in each lane, and whether the clock and workers are alive."
    shows_data = True

    def run(self, **options: Any) -> None:
        now = queue.snapshot(self.operator().workspace)
        tick = f"last tick {timestamp(now.clock.last_tick)}" if now.clock.last_tick else "has never ticked"
        lines = [f"Clock: {tick}. {now.clock.problem or ''}".strip()]
        self.show(now, [*lines, *(line for lane in now.lanes for line in _lane(lane))])


def _lane(lane: Lane) -> Iterator[str]:
    yield ""
    yield (
        f"Lane {lane.name}: {counted(lane.workers, 'worker')}, {len(lane.running):,} running, "
        f"{lane.queued_total:,} queued, {lane.upcoming_total:,} upcoming"
    )
    if lane.problem:
        yield lane.problem
    rows: list[list[Any]] = [
        *(_row("running", run) for run in lane.running),
        *(_row("queued", run) for run in lane.queued),
        *(["next", item.schedule, timestamp(item.next_fire_at), "", "", ""] for item in lane.upcoming),
    ]
    if rows:
        yield from table(["STATE", "SCHEDULE", "TIME", "PROGRESS", "RUN", ""], rows)


def _row(state: str, run: ActiveRun) -> list[object]:
    progress = f"{run.progress.done:,}/{run.progress.planned:,}" if run.progress.planned else ""
    return [state, run.schedule or run.kind, timestamp(run.scheduled_for), progress, run.id, run.note]
