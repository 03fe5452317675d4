from datetime import timedelta

from django.db.models.functions import Now

from everdict.workspaces.access import open_workspace
from schedules import presence, queue, runs
from schedules.engine import leases
from schedules.models import Lease, Presence, Run


def test_queue_says_what_to_start_when_nothing_is_alive(cli, define):
    define(lane="gpu")
    shown = cli("queue").out
    assert "No clock is running, so nothing fires. Start one: everdict serve" in shown
    assert 'The lane "gpu" has work and no worker' in shown
    assert 'The lane "default"' not in shown


def test_queue_shows_progress_and_why_each_run_waits(cli, define, operator):
    presence.report(presence.Part.CLOCK, "clock")
    presence.report(presence.Part.WORKER, "worker", ["default"])
    serial = define(overlap="queue_one")
    first = runs.fire(operator, serial, planned=10)
    Lease.objects.filter(pk=leases.acquire(first.pk).pk).update(done=4)
    for columns in {}, {"serial": ""}, {"attended": True}:
        runs.fire(operator, serial, **columns)
    shown = cli("queue", "--json").json
    [lane] = shown["lanes"]
    assert (shown["clock"]["alive"], lane["workers"], lane["problem"]) == (True, 1, None)
    assert [(run["id"], run["progress"]["done"]) for run in lane["running"]] == [(str(first.pk), 4)]
    assert [run["note"].split(".")[0] for run in lane["queued"]] == [
        "It waits for an earlier run to end",
        "It waits for a worker",
        "Its command was interrupted",
    ]
    assert [item["schedule"] for item in lane["upcoming"]] == ["nightly"]
    assert "4/10" in cli("queue").out


def test_silent_clock_is_not_alive_but_its_last_tick_is_known(db):
    presence.report(presence.Part.CLOCK, "clock")
    Presence.objects.update(seen_at=Now() - presence.SILENCE - timedelta(seconds=1))
    assert (queue.clock().alive, queue.clock().last_tick) == (False, Presence.objects.get().seen_at)


def test_queue_shows_nothing_of_another_workspace(define, operator):
    runs.fire(operator, define(lane="secret-project"))
    [lane] = queue.snapshot(open_workspace("other")).lanes
    assert (lane.name, lane.queued, lane.upcoming) == ("default", [], [])


def test_commands_explain_why_a_run_did_not_happen(cli, define, clock):
    define()
    clock.tick(hours=1)
    clock.tick(hours=1)
    waiting = Run.objects.get(status="queued")
    [skipped] = cli("runs", "list", "--status", "skipped", "--json").json["results"]
    assert f"Run {waiting.pk} was still queued" in cli("runs", "show", skipped["id"]).out
    assert cli("runs", "cancel", waiting.pk, "--json").json["status"] == "canceled"
    assert cli("runs", "show", "nonsense").code == 2


def test_show_lists_the_next_fires_in_the_schedules_zone(cli, define, clock):
    define(cron="0 3 * * *", timezone="Asia/Seoul", max_runs=2)
    assert cli("schedules", "show", "nightly").out.splitlines()[1:] == [
        "At 03:00, every day (Asia/Seoul)",
        "  Tue 2027-01-05 03:00:00 KST",
        "  Wed 2027-01-06 03:00:00 KST",
    ]
