from contextlib import ExitStack

import pytest
from django.utils import timezone

from everdict.celery import app
from everdict.workspaces.access import open_workspace
from schedules import sweeper
from schedules.line import LOOKAHEAD, Line
from schedules.models import Run


@pytest.fixture
def queue(db):
    def queue(workspace, count=1, **columns):
        columns |= {"workspace": open_workspace(workspace), "payload": {}, "scheduled_for": timezone.now()}
        return [run.pk for run in Run.objects.bulk_create(Run(**columns) for _ in range(count))]

    return queue


def served(line, count):
    """The runs that one thread would work on, one after another."""
    order = []
    for _ in range(count):
        with line.turn() as run_id:
            Run.objects.filter(pk=run_id).update(status="succeeded")
            order.append(run_id)
    return order


def test_one_workspaces_backlog_does_not_starve_another(queue):
    busy, quiet = queue("busy", LOOKAHEAD + 50), queue("quiet", 2)
    assert served(Line(["default"]), 5) == [busy[0], quiet[0], busy[1], quiet[1], busy[2]]


def test_threads_are_never_offered_the_same_run(queue):
    waiting, line = queue("default", 2), Line(["default"])
    with ExitStack() as threads:
        assert [threads.enter_context(line.turn()) for _ in range(3)] == [*waiting, None]


def test_worker_takes_only_what_is_meant_for_it(queue):
    for columns in {}, {"lane": "gpu", "held": True}, {"lane": "gpu", "attended": True}:
        queue("default", **columns)
    mine = queue("default", lane="gpu")
    assert served(Line(["gpu"]), 2) == [*mine, None]


def test_sweeping_a_backlog_does_not_flood_the_broker(queue):
    queue("default", 100)
    with app.connection_for_write() as broker:
        broker.default_channel.queue_purge("default")
        for _ in range(3):
            sweeper.sweep()
        assert broker.default_channel.queue_purge("default") == sweeper.MOST_HINTS
        sweeper.sweep()
        assert broker.default_channel.queue_purge("default") == sweeper.MOST_HINTS
