import asyncio
import re
import select
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from everdict.errors import Conflict
from schedules import runs, sweeper
from schedules.engine import endings, leases, watch, writer
from schedules.engine.attempts import attempt
from schedules.models import Lease, Run


def worked(run, **options):
    attempt(run.pk, **options)
    return Run.objects.get(pk=run.pk)


def elsewhere(action):
    """Awaitable from a job: does something to the database as another process would."""

    def act():
        try:
            return action()
        finally:
            connection.close()

    return asyncio.to_thread(act)


def foreign_lease(run, seconds, **columns):
    expires_at = timezone.now() + timedelta(seconds=seconds)
    return Lease.objects.create(run=run, host="elsewhere", process=1, expires_at=expires_at, **columns)


def test_slots_stay_full_across_chunks_and_never_overflow(start, counting):
    everyone_in = asyncio.Event()

    async def before(number):
        if counting.in_flight == 30:
            everyone_in.set()
        await everyone_in.wait()

    counting.before = before
    run = worked(start(total=60, concurrency=30))
    assert (run.status, run.done, counting.peak, counting.stored()) == ("succeeded", 60, 30, list(range(60)))


def test_a_repeated_hint_repeats_nothing(start, counting):
    ended = []
    endings.run_ended.connect(receiver := lambda run, **_: ended.append(run.pk))
    run = worked(worked(start()))
    endings.run_ended.disconnect(receiver)
    assert (sorted(counting.calls), ended) == (list(range(5)), [run.pk])


def test_a_live_lease_is_left_alone_and_an_expired_one_is_taken_over(start, counting):
    run = start()
    lease = foreign_lease(run, 60)
    assert (worked(run).active, counting.calls) == (True, [])
    Lease.objects.filter(pk=lease.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert worked(run).status == "succeeded"


def test_a_worker_whose_lease_was_taken_writes_nothing(start, counting):
    async def before(number):
        if number == 2:
            await elsewhere(lambda: Lease.objects.all().delete())

    counting.before = before
    assert worked(start(concurrency=1)).status == "running"
    assert counting.stored() == [0, 1]


def test_attempts_without_progress_are_capped(start, counting):
    run = start()
    for _ in range(leases.MAX_STALLS):
        foreign_lease(run, -1)
    run = worked(run)
    assert (run.status, "without progress" in run.reason, counting.calls) == ("failed", True, [])


def test_a_bug_in_a_job_fails_the_run_and_names_itself(start, counting):
    counting.before = lambda number: 1 / 0
    run = worked(start())
    assert (run.status, "ZeroDivisionError" in run.reason, run.leases.count()) == ("failed", True, 0)


def test_canceling_stops_the_calls_and_keeps_what_finished(start, counting, operator):
    run = start(total=50, concurrency=1)

    async def before(number):
        if number == 3:
            assert (await elsewhere(lambda: runs.cancel(operator, run))).active
            await asyncio.Event().wait()

    counting.before = before
    assert (worked(run).status, counting.stored()) == ("canceled", [0, 1, 2])


def test_a_waiting_run_is_canceled_at_once_and_an_ended_one_not_at_all(start, counting, operator):
    assert (runs.cancel(operator, start(held=True)).status, counting.calls) == ("canceled", [])
    with pytest.raises(Conflict):
        runs.cancel(operator, worked(start()))


def test_a_run_past_its_deadline_makes_no_call(start, counting):
    run = worked(start(deadline_at=timezone.now()))
    assert (run.status, "deadline" in run.reason, counting.calls) == ("incomplete", True, [])


def test_runs_of_one_series_start_oldest_first(start):
    first, second = start(total=0, serial="s"), start(total=0, serial="s")
    assert worked(second).status == "queued"
    assert [worked(first).status, worked(second).status] == ["succeeded"] * 2


def test_workers_leave_held_and_attended_runs_alone(start):
    held, attended = start(held=True), start(attended=True)
    assert [worked(held).status, worked(attended).status] == ["queued"] * 2
    assert worked(attended, attending=True).status == "succeeded"


def test_a_long_run_gives_way_only_to_one_that_waits(start, counting, monkeypatch):
    monkeypatch.setattr(watch, "SLICE_SECONDS", 0)
    long, waiting = start(total=40), start(total=0)
    Run.objects.filter(pk=waiting.pk).update(queued_at=timezone.now() - timedelta(minutes=1))
    assert worked(long).active
    assert [worked(waiting).status, worked(long).status] == ["succeeded"] * 2
    assert sorted(counting.calls) == list(range(40))


@pytest.mark.parametrize("committed", [False, True])
def test_a_dropped_connection_neither_loses_nor_doubles_a_checkpoint(start, counting, monkeypatch, committed):
    commit, failures = writer.Writer._commit, [OperationalError("the connection was lost")]

    def flaky(*arguments):
        if committed or not failures:
            commit(*arguments)
        if failures:
            raise failures.pop()

    monkeypatch.setattr(writer.Writer, "_commit", flaky)
    run = worked(start())
    assert (run.status, run.done, len(counting.calls), counting.stored()) == (
        "succeeded",
        5,
        5,
        list(range(5)),
    )


def test_a_process_that_slept_past_its_lease_does_not_take_it_from_itself(start, counting):
    def wake_up():
        Lease.objects.update(expires_at=timezone.now() - timedelta(hours=8))
        sweeper.sweep()

    counting.before = lambda number: elsewhere(wake_up)
    assert (worked(start(total=3, concurrency=1)).status, counting.calls) == ("succeeded", [0, 1, 2])


def test_a_look_that_changes_nothing_takes_no_lock(start):
    lease = leases.acquire(start().pk)
    watcher = watch.Watch(lease, yields=False)
    assert watcher.look(wanted=1, in_use=0).slots == 1
    with CaptureQueriesContext(connection) as queries:
        assert watcher.look(wanted=1, in_use=1).slots == 1
    assert [query for query in queries if re.search("BEGIN|UPDATE", query["sql"])] == []


@pytest.mark.cluster
def test_a_workers_wrong_clock_neither_ends_a_run_early_nor_dates_it(start, monkeypatch):
    run = start(deadline_at=timezone.now() + timedelta(hours=1))
    monkeypatch.setattr(timezone, "now", lambda: run.deadline_at + timedelta(hours=1))
    run = worked(run)
    assert (run.status, run.done) == ("succeeded", 5)
    assert max(run.queued_at, run.started_at, run.finished_at) < run.deadline_at


@pytest.mark.cluster
def test_a_worker_that_froze_inside_a_transaction_goes_on_when_it_thaws(start, counting, monkeypatch):
    plan = counting.plan

    def freezing(run):
        monkeypatch.setattr(counting, "plan", plan)
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 200")
            hung_up = select.select([connection.connection.fileno()], [], [], 60)[0]
        assert hung_up
        return plan(run)

    monkeypatch.setattr(counting, "plan", freezing)
    run = start()
    with pytest.raises(writer.CONNECTION_ERRORS):
        attempt(run.pk)
    assert worked(run).status == "succeeded"


def test_an_attempt_that_an_outage_broke_frees_its_run_when_the_outage_ends(start, monkeypatch):
    lock, failures = leases.lock, [OperationalError("database or disk is full")] * 2

    def flaky(run_id):
        if failures:
            raise failures.pop()
        return lock(run_id)

    monkeypatch.setattr(leases, "lock", flaky)
    run = start()
    with pytest.raises(OperationalError):
        attempt(run.pk)
    assert worked(run).status == "succeeded"
