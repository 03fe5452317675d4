"""A worker whose machine has the wrong time."""

from datetime import timedelta

import pytest
from django.utils import timezone

from schedules import tasks
from schedules.models import Run, Schedule
from tests.evaluation.traces.pulling import ago, counts, pulling
from tests.projects import project, write
from tests.servers.platforms.phoenix import PhoenixStandIn
from tests.servers.platforms.standin import Recorded

pytestmark = pytest.mark.cluster


@pytest.fixture
def days_ahead(monkeypatch):
    def skew():
        later = timezone.now() + timedelta(days=2)
        monkeypatch.setattr(timezone, "now", lambda: later)

    return skew


def test_a_worker_that_is_days_ahead_loses_no_trace(run, days_ahead):
    days_ahead()
    with PhoenixStandIn() as platform:
        platform.add(Recorded("done", ago(hours=1)), Recorded("open", ago(hours=1), finished=False))
        assert counts(run(pulling(platform))) == [1, 1, 0, 0]


def test_a_worker_that_is_days_ahead_fires_nothing_early(cli, server, tmp_path, days_ahead):
    cli("apply", write(tmp_path, project(server.url)))
    days_ahead()
    tasks.fire(Schedule.objects.get().pk)
    assert not Run.objects.exists()
