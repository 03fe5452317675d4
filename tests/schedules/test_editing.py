from datetime import timedelta

import pytest

from everdict.errors import Conflict, Forbidden, Invalid
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.sections import SECTIONS
from schedules import editing, lifecycle, runs
from schedules.models import Run, Schedule
from schedules.section import SCHEDULES
from tests.projects import project, write
from tests.schedules.conftest import NOON

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def apply(cli, tmp_path, server):
    """Applies a project whose schedule has these keys, and gives what happened to that schedule."""

    def apply(**keys):
        result = cli("apply", write(tmp_path, project(server.url, schedule=keys)), "--json")
        return result.json["results"][-1]["change"]

    return apply


@pytest.mark.parametrize(
    "keys",
    [
        {"cron": None, "at": "2027-01-04T13:00:00"},
        {"cron": None, "rrule": "FREQ=HOURLY;INTERVAL=7"},
        {"end": "2027-01-05T04:00:00"},
    ],
)
def test_applying_again_later_changes_nothing(apply, clock, keys):
    apply(**keys)
    clock.tick(days=2)
    before = Schedule.objects.values().get()
    assert apply(**keys) == "unchanged"
    assert Schedule.objects.values().get() == before


def test_deploy_does_not_undo_a_pause(apply, cli):
    apply()
    cli("schedules", "pause", "nightly")
    assert (apply(), apply(cron="0 4 * * *")) == ("unchanged", "changed")
    assert Schedule.objects.get().state == "paused"


def test_file_can_pause_and_resume_its_schedule(apply):
    states = [(apply(enabled=enabled), Schedule.objects.get().state) for enabled in (False, False, True)]
    assert states == [("created", "paused"), ("unchanged", "paused"), ("changed", "active")]


def test_trying_a_file_arms_nothing_until_it_is_applied(run, apply, server):
    assert run(project(server.url)).code == 0
    assert Schedule.objects.values_list("armed", "next_fire_at").get() == (False, None)
    assert (apply(), Schedule.objects.get().state) == ("changed", "active")


@pytest.mark.parametrize("before", [{}, {"enabled": False}])
def test_trying_a_file_never_makes_an_armed_schedule_fire_more(run, apply, server, before):
    apply(**before)
    next_fire = Schedule.objects.get().next_fire_at
    assert run(project(server.url, schedule={"cron": "* * * * *"})).code == 0
    assert Schedule.objects.values_list("cron", "next_fire_at").get() == ("0 3 * * *", next_fire)


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"scorecard": {"dataset": "suit", "harness": "agent"}}, "scorecard.dataset"),
        ({"cron": "0 3 30 2 *"}, "cron"),
        ({"cron": None, "at": "2027-01-04T11:59:00"}, "at"),
        ({"cron": None, "at": "3000-01-01T00:00:00"}, "at"),
        ({"start": "2027-03-01T00:00:00", "end": "2027-02-01T00:00:00"}, "end"),
        ({"end": "2027-01-04T12:30:00"}, "end"),
        ({"timezone": "Seoul", "start": "2027-03-01T00:00:00"}, "timezone"),
    ],
)
def test_schedule_that_could_not_run_is_refused_when_it_is_saved(define, keys, field):
    with pytest.raises(Invalid) as refusal:
        define(**keys)
    assert (refusal.value.field, Schedule.objects.count()) == (field, 0)


def test_update_changes_only_what_it_is_given(define, operator):
    schedule = define(timezone="Asia/Seoul", pause_after=None)
    editing.update(
        operator, schedule, {"rrule": "FREQ=DAILY;BYHOUR=9", "scorecard": {"trials": 3}, "name": "daily"}
    )
    shown = SCHEDULES.show(Schedule.objects.get())
    assert (shown["id"], shown["name"], shown["cron"], shown["pause_after"]) == (
        "nightly",
        "daily",
        None,
        None,
    )
    assert shown["scorecard"] == {"dataset": "suite", "harness": "agent", "trials": 3}
    assert shown["next_fire_at"] == NOON + timedelta(hours=12)


def test_rule_keeps_its_phase_through_other_edits_and_a_pause(define, operator, clock):
    schedule = define(cron=None, rrule="FREQ=HOURLY;INTERVAL=6")
    clock.move(hours=1)
    editing.update(operator, editing.pause(operator, schedule), {"lane": "gpu"})
    assert schedule.state == "paused"
    assert editing.resume(operator, schedule).next_fire_at == NOON + timedelta(hours=6)


def test_stale_copy_does_not_undo_what_the_clock_did(define, clock):
    stale = define()
    clock.tick(hours=1)
    lifecycle.revise(stale, lane="gpu")
    assert Schedule.objects.values_list("runs_fired", "next_fire_at").get() == (1, NOON + timedelta(hours=2))


def test_names_that_slug_alike_get_ids_of_their_own(define):
    names = "Night run", "night run!", "야간", "주간", "preview"
    assert [define(name=name).key for name in names] == [
        "night-run",
        "night-run-2",
        "schedule",
        "schedule-2",
        "preview-2",
    ]


def test_name_that_is_taken_is_a_conflict(define, operator):
    define(name="first")
    with pytest.raises(Conflict, match="another schedule"):
        editing.update(operator, define(name="second"), {"name": "first"})


@pytest.mark.parametrize("operation", [editing.pause, editing.resume, editing.delete])
def test_viewer_changes_nothing(define, operator, operation):
    with pytest.raises(Forbidden):
        operation(Actor(operator.workspace, Role.VIEWER), define())


def test_deleting_keeps_history_cancels_what_waits_and_frees_the_name(cli, define, operator, clock):
    runs.fire(operator, define())
    assert cli("schedules", "delete", "nightly").out.strip() == "nightly: deleted"
    clock.tick(hours=1)
    assert [
        run["status"] for run in cli("runs", "list", "--schedule", "nightly", "--json").json["results"]
    ] == ["canceled"]
    assert define().key == "nightly"
    assert Run.objects.count() == 1


def test_entry_cannot_be_deleted_while_a_schedule_needs_it(operator):
    views = SECTIONS["views"]
    view = views.save(operator, {"id": "weekly"}).row
    schedule = SCHEDULES.save(operator, {"name": "report", "report": {"view": "weekly"}}).row
    with pytest.raises(Conflict, match='the schedule "report" needs "weekly"'):
        views.delete(operator, view)
    editing.delete(operator, schedule)
    views.delete(operator, views.get(operator.workspace, "weekly"))
    assert not views.rows(operator.workspace).exists()
