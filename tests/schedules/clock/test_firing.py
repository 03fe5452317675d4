from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django_celery_beat.models import PeriodicTask

from everdict.alerts.models import Event
from schedules import editing, runs, tasks
from schedules.clock import firing
from schedules.engine import attempts, leases
from schedules.models import Run, Schedule
from schedules.targets import TARGETS
from tests.schedules.conftest import NOON
from tests.servers.mock import Raw

pytestmark = pytest.mark.usefixtures("clock")


def history(schedule):
    return [f"{run.scheduled_for:%H:%M} {run.status}" for run in schedule.runs.order_by("scheduled_for")]


def events(kind):
    return list(Event.objects.filter(kind=kind).values_list("message", flat=True))


def test_schedule_fires_at_its_time_and_not_again_after_a_restart(define, clock):
    hourly = define(overlap="allow")
    clock.tick(minutes=59, seconds=59)
    assert history(hourly) == []
    clock.tick(seconds=1)
    clock.tick(seconds=1)
    assert history(hourly) == ["13:00 queued"]
    assert Schedule.objects.get().next_fire_at == NOON + timedelta(hours=2)


def test_edit_from_a_process_whose_clock_is_behind_repeats_nothing(define, clock, operator):
    hourly = define(overlap="allow")
    clock.tick(hours=1)
    clock.move(seconds=-30)
    editing.resume(operator, editing.pause(operator, hourly))
    clock.tick(minutes=1)
    assert (history(hourly), Schedule.objects.get().state) == (["13:00 queued"], "active")


def test_downtime_catches_up_the_latest_and_records_the_rest(define, clock):
    hourly = define()
    clock.tick(hours=3, minutes=20)
    assert history(hourly) == ["13:00 missed", "14:00 missed", "15:00 queued"]
    assert len(events("run_missed")) == 1


def test_occurrence_older_than_the_window_is_missed_with_the_reason(define, clock):
    once = define(cron=None, at="2027-01-04T13:00:00", catch_up=600)
    clock.tick(hours=1, minutes=11)
    assert history(once) == ["13:00 missed"]
    assert "11 min later, past the schedule's catch_up of 600 s" in events("run_missed")[0]
    assert Schedule.objects.get().state == "finished"


def test_no_catch_up_still_fires_on_time(define, clock):
    strict = define(catch_up=0)
    clock.tick(hours=1, milliseconds=300)
    assert history(strict) == ["13:00 queued"]


def test_a_year_of_downtime_is_accounted_for_in_a_few_rows(define, clock):
    minutely = define(cron="* * * * *")
    clock.tick(days=365)
    *missed, caught_up = minutely.runs.order_by("scheduled_for")
    assert (len(missed), caught_up.scheduled_for, caught_up.status) == (20, clock.now, "queued")
    assert f"the {365 * 1440 - 21:,} after it" in missed[-1].reason


@pytest.mark.parametrize(
    ("overlap", "expected"),
    [
        ("skip", ["running", "skipped", "skipped"]),
        ("queue_one", ["running", "queued", "skipped"]),
        ("allow", ["running", "queued", "queued"]),
    ],
)
def test_overlap_policy_decides_what_follows_a_slow_run(define, clock, overlap, expected):
    hourly = define(overlap=overlap)
    clock.tick(hours=1)
    leases.acquire(Run.objects.get().pk)
    clock.tick(hours=1)
    clock.tick(hours=1)
    found = list(hourly.runs.order_by("scheduled_for"))
    assert [run.status for run in found] == expected
    assert all(f"overlap is {overlap}" in run.reason for run in found if run.status == "skipped")
    assert leases.unclaimed().count() == (2 if overlap == "allow" else 0)


@pytest.mark.parametrize(("alive", "expected"), [(True, "skipped"), (False, "queued")])
def test_only_a_live_command_holds_back_the_next_occurrence(define, clock, operator, alive, expected):
    tried = runs.fire(operator, define(), attended=True)
    if alive:
        leases.acquire(tried.pk, attending=True)
    clock.tick(hours=1)
    assert Run.objects.get(trigger="schedule").status == expected


def test_resuming_does_not_replay_the_pause(define, clock, operator):
    hourly = editing.pause(operator, define())
    clock.tick(hours=5, minutes=30)
    editing.resume(operator, hourly)
    clock.tick(minutes=1)
    assert history(hourly) == []
    clock.tick(minutes=29)
    assert history(hourly) == ["18:00 queued"]


def test_edits_are_not_retroactive(define, clock, operator):
    hourly = define(overlap="allow")
    clock.tick(hours=1)
    clock.move(minutes=30)
    editing.update(operator, hourly, {"cron": "10 * * * *", "scorecard": {"trials": 5}})
    clock.tick(minutes=1)
    assert "trials" not in Run.objects.get().payload


def test_jitter_delays_each_schedule_by_its_own_steady_amount(define, clock):
    spread = [define(name=f"job {number}", jitter=600, overlap="allow") for number in range(8)]
    delays = [schedule.next_fire_at - NOON - timedelta(hours=1) for schedule in spread]
    assert len(set(delays)) > 4
    assert all(timedelta(0) <= delay < timedelta(minutes=10) for delay in delays)
    clock.tick(hours=1, minutes=5)
    assert Run.objects.count() == sum(delay <= timedelta(minutes=5) for delay in delays)
    clock.tick(minutes=5)
    assert all(history(schedule) == ["13:00 queued"] for schedule in spread)
    later = [
        schedule.next_fire_at - NOON - timedelta(hours=2) for schedule in Schedule.objects.order_by("pk")
    ]
    assert later == delays


def test_start_and_end_are_inclusive_and_read_in_the_zone(define, clock):
    window = define(
        timezone="Asia/Seoul", start="2027-01-04T23:00:00", end="2027-01-05T00:00:00", overlap="allow"
    )
    for _ in range(5):
        clock.tick(hours=1)
    assert history(window) == ["14:00 queued", "15:00 queued"]


def test_run_limit_counts_only_runs_that_started_and_can_be_raised(define, clock, operator):
    limited = define(max_runs=2)
    clock.tick(hours=1)
    clock.tick(hours=1)
    Run.objects.filter(status="queued").update(status="succeeded")
    clock.tick(hours=1)
    clock.tick(hours=1)
    assert history(limited) == ["13:00 succeeded", "14:00 skipped", "15:00 queued"]
    assert not PeriodicTask.objects.get().enabled
    assert editing.update(operator, limited, {"max_runs": 3}).state == "active"


def test_run_that_waits_past_its_deadline_makes_no_call(transactional_db, define, clock, server):
    define(deadline=60)
    clock.tick(hours=1)
    clock.move(minutes=2)
    attempts.attempt(Run.objects.get().pk)
    run = Run.objects.get()
    assert (run.status, server.requests) == ("incomplete", [])
    assert "deadline" in run.reason


def test_repeated_failures_pause_the_schedule_with_the_reason(
    transactional_db, define, clock, server, operator
):
    hourly = define(pause_after=2)
    for reply in Raw(401), "t0", Raw(401), Raw(401):
        assert Schedule.objects.get().state == "active"
        server.script = [reply]
        clock.tick(hours=1)
        attempts.attempt(Run.objects.get(status="queued").pk)
    clock.tick(hours=1)
    hourly.refresh_from_db()
    assert (hourly.state, hourly.runs.count(), PeriodicTask.objects.get().enabled) == ("paused", 4, False)
    assert "2 failed runs in a row" in hourly.pause_reason
    assert "401" in events("auto_paused")[0]
    resumed = editing.resume(operator, hourly)
    assert (resumed.state, resumed.failures, resumed.pause_reason) == ("active", 0, "")


@pytest.mark.parametrize("damage", [{"cron": "61 * * * *"}, {"timezone": "Mars/Olympus"}, {"kind": "gone"}])
def test_corrupt_row_is_flagged_and_the_others_keep_firing(define, clock, cli, damage):
    schedules = [define(name=f"job {number}") for number in range(5)]
    Schedule.objects.filter(pk=schedules[2].pk).update(**damage)
    clock.tick(hours=1)
    assert [schedule.runs.count() for schedule in schedules] == [1, 1, 0, 1, 1]
    assert len(events("auto_paused")) == 1
    assert "could not fire" in cli("schedules").out


def test_target_may_hold_or_skip_occurrences_and_hears_of_those_stored(define, clock, monkeypatch):
    def shape(due):
        for run in due:
            run.held = True
            if run.schedule.name == "refused":
                run.pass_over("skipped", "Not today.")

    stored = []
    monkeypatch.setattr(TARGETS["scorecard"], "shape", shape)
    monkeypatch.setattr(TARGETS["scorecard"], "fired", stored.extend)
    refused, held = define(name="refused"), define(name="held")
    clock.tick(hours=1)
    assert refused.runs.get().reason == "Not today."
    assert stored == [held.runs.get(held=True, status="queued")]


def test_burst_takes_a_few_queries_for_each_batch(define, clock, monkeypatch):
    monkeypatch.setattr(firing, "BATCH", 20)
    for number in range(30):
        define(name=f"job {number}")
    with CaptureQueriesContext(connection) as queries:
        clock.tick(hours=1)
    assert Run.objects.count() == 30
    assert len(queries) < 30


def test_beat_row_follows_its_schedule(define, clock, operator):
    hourly = define()
    clock.tick(hours=1)
    row = PeriodicTask.objects.get()
    assert (row.enabled, row.total_run_count, row.last_run_at) == (True, 1, clock.now)
    editing.pause(operator, hourly)
    assert not PeriodicTask.objects.get().enabled
    editing.resume(operator, hourly)
    assert PeriodicTask.objects.get().enabled
    editing.delete(operator, hourly)
    assert not PeriodicTask.objects.exists()


def test_task_that_a_stock_beat_sends_fires_each_occurrence_once(transactional_db, define, clock):
    hourly = define(overlap="allow")
    clock.move(minutes=57, seconds=30)
    for _ in range(5):
        clock.move(minutes=1)
        tasks.fire.run(hourly.pk)
    assert history(hourly) == ["13:00 queued"]
