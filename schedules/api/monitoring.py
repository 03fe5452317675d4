"""/queue, /health and /metrics."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Count
from django.http import HttpResponse
from django.utils import timezone
from msgspec import Struct
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily

from everdict.api import Call, endpoint, route
from everdict.errors import Refusal
from everdict.workspaces.access import Role
from everdict.workspaces.models import Workspace
from schedules import queue, runs
from schedules.section import SCHEDULES


class ClockStalled(Refusal):
    code = "clock_stalled"
    status = 503


class Health(Struct):
    status: str
    last_tick: datetime | None


@dataclass(frozen=True)
class Metrics:
    """A Prometheus collector. It reads the database, so every web process gives the same answer."""

    workspace: Workspace

    def collect(self) -> Iterator[GaugeMetricFamily]:
        now, state = timezone.now(), queue.snapshot(self.workspace)
        yield self._gauge("clock_alive", "1 while a clock is ticking.", [], [(state.clock.alive,)])
        lanes = state.lanes
        for name, meaning, values in (
            ("workers", "Live workers.", [lane.workers for lane in lanes]),
            ("running", "Runs being worked on.", [len(lane.running) for lane in lanes]),
            ("queued", "Runs that wait.", [lane.queued_total for lane in lanes]),
            ("late_seconds", "How overdue the next fire is.", [_lateness(lane, now) for lane in lanes]),
        ):
            rows = zip([lane.name for lane in lanes], values, strict=True)
            yield self._gauge(f"lane_{name}", meaning, ["lane"], rows)
        paused = SCHEDULES.rows(self.workspace).filter(enabled=False).count()
        yield self._gauge("schedules_paused", "Schedules that are paused.", [], [(paused,)])
        recent = runs.of(self.workspace).filter(created_at__gte=now - timedelta(days=1))
        counts = recent.values_list("kind", "status").annotate(Count("pk")).order_by()
        yield self._gauge("runs_last_day", "Runs created in the last 24 hours.", ["kind", "status"], counts)

    def _gauge(
        self, name: str, meaning: str, labels: list[str], rows: Iterable[tuple[Any, ...]]
    ) -> GaugeMetricFamily:
        gauge = GaugeMetricFamily(f"everdict_{name}", meaning, labels=["workspace", *labels])
        for *names, value in rows:
            gauge.add_metric([self.workspace.name, *names], value)
        return gauge


def _lateness(lane: queue.Lane, now: datetime) -> float:
    return max((now - lane.upcoming[0].next_fire_at).total_seconds(), 0) if lane.upcoming else 0


@endpoint(Role.VIEWER)
def show_queue(call: Call) -> queue.Queue:
    """Show what is running, queued and next in each lane, with the workers and the clock."""
    return queue.snapshot(call.workspace)


@endpoint(None)
def show_health(call: Call) -> Health:
    """Check the service. The status is 503 when the database cannot be used or the clock has stalled."""
    if (clock := queue.clock()).problem:
        raise ClockStalled(clock.problem)
    return Health("ok", clock.last_tick)


@endpoint(Role.VIEWER, gives=str, media_type="text/plain")
def show_metrics(call: Call) -> HttpResponse:
    """The workspace's figures, for Prometheus."""
    return HttpResponse(generate_latest(Metrics(call.workspace)), "text/plain; version=0.0.4; charset=utf-8")


urlpatterns = [
    route("queue", get=show_queue),
    route("health", get=show_health),
    route("metrics", get=show_metrics),
]
