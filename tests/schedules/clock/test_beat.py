import threading
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from everdict.celery import app
from schedules import duties, presence
from schedules.clock.beat import Clock
from schedules.models import Run, Schedule
from tests.waiting import wait_for

calls = []


def stumble():
    calls.append(threading.current_thread())
    raise RuntimeError("A duty went wrong.")


@pytest.fixture
def start(transactional_db, monkeypatch):
    monkeypatch.setattr(duties, "FREQUENT", {})
    monkeypatch.setattr(duties, "HOUSEKEEPING", {})
    monkeypatch.setattr("schedules.repeating.PAUSE_AFTER_ERROR", 0.01)
    clocks = []

    def start():
        clocks.append(Clock(app=app))
        return clocks[-1]

    yield start
    for clock in clocks:
        clock._finalize.cancel()
        clock.close()
        for repeater in clock._repeaters:
            repeater.join()


def test_tick_fires_what_is_due_and_leaves_schedules_out_of_the_stock_reload(start, define):
    define()
    Schedule.objects.update(next_fire_at=timezone.now() - timedelta(seconds=1), cron="0 0 29 2 *")
    clock = start()
    clock.tick()
    assert (Run.objects.count(), clock.schedule, presence.clock_alive()) == (1, {}, True)


def test_housekeeping_is_an_ordinary_periodic_task(start):
    duties.housekeeping("tidy.up", every=3600)
    start().tick()
    PeriodicTask.objects.update(last_run_at=timezone.now() - timedelta(hours=2))
    with app.connection_for_write() as broker:
        broker.default_channel.queue_purge("default")
        start().tick()
        assert broker.default_channel.basic_get("default", no_ack=True).headers["task"] == "tidy.up"


def test_clock_that_starts_while_the_database_is_away_goes_on_once_it_is_back(start):
    def away(*arguments):
        raise OperationalError("the database system is starting up")

    duties.housekeeping("tidy.up", every=3600)
    with connection.execute_wrapper(away):
        clock = start()
        clock.tick()
    clock.tick()
    assert (list(clock.schedule), presence.clock_alive()) == (["tidy.up"], True)


def test_failing_duty_is_tried_again_off_the_clocks_thread(start):
    calls.clear()
    duties.frequent(f"{__name__}.stumble", every=0.01)
    start()
    wait_for(lambda: len(calls) > 1)
    assert threading.current_thread() not in calls
