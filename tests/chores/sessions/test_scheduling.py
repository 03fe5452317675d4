import json
from datetime import timedelta

import pytest
from django.utils import timezone

from chores.agents import drivers
from chores.models import Message
from everdict.alerts.models import Event
from schedules import runs
from schedules.engine import attempts, chunks
from schedules.models import Run, Schedule
from tests.chores.sessions.conftest import Talk
from tests.chores.stage import is_opening, race
from tests.servers.mock import Say

DAILY = {"message": "Stand up.", "cron_expression": "0 9 * * *"}


def soon():
    return {"message": "Again.", "scheduled_at": (timezone.now() + timedelta(hours=1)).isoformat()}


def call(stage, talk, name, **arguments):
    """Have the model call one tool, and give its result."""
    stage.server.script = [Say(calls=[(name, arguments)]), "Done."]
    talk.post("messages", text="Please.")
    stage.work()
    return talk.list("messages?role=tool")[-1]


def test_a_one_shot_sends_one_marked_message_gets_one_reply_and_frees_its_slot(stage, talk, provider):
    stage.use_model(provider)
    for _ in range(4):
        talk.daily()
    made = json.loads(call(stage, talk, "create_schedule", **soon())["text"])
    stage.tick(key=made["id"])
    stage.work()
    fired = [(m["role"], m["text"], m["schedule"]) for m in talk.list("messages")[4:]]
    assert fired == [("user", "Again.", made["id"]), ("assistant", "Done.", None)]
    assert (talk.list("schedules", "status")[-1], talk.daily().status_code) == ("fired", 201)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (DAILY | {"scheduled_at": "2999-01-01T00:00"}, "not both"),
        ({"message": "Hi."}, "Give scheduled_at"),
        ({"message": "Hi.", "scheduled_at": "2020-01-01T00:00Z"}, "in the past: it is now 20"),
        ({"message": "Hi.", "scheduled_at": "tomorrow"}, "not an ISO 8601"),
        ({"message": "Hi.", "scheduled_at": "0001-01-01T00:00+09:00"}, "year must be"),
        (DAILY | {"cron_expression": "0 0 9 * * *"}, "cron_expression: "),
        (DAILY | {"message": " "}, "message: is blank"),
        (DAILY | {"timezone": "Seoul"}, "Asia/Seoul"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_tool_and_the_api_refuse_alike_and_store_nothing(stage, talk, arguments, words):
    result, reply = call(stage, talk, "create_schedule", **arguments), talk.post("schedules", **arguments)
    assert (result["is_error"], reply.status_code, Schedule.objects.count()) == (True, 400, 0)
    assert words in result["text"]
    assert words in reply.json()["message"]


def test_a_time_without_an_offset_is_read_in_the_given_zone(talk):
    made = talk.post("schedules", message="Hi.", scheduled_at="2999-01-01T09:00", timezone="Asia/Seoul")
    assert made.json()["next_fire_at"].startswith("2999-01-01T00:00:00")


def test_the_cap_holds_for_the_tool_under_a_race_and_on_resuming(stage, talk):
    paused = f"schedules/{talk.daily().json()['id']}"
    talk.patch(paused, enabled=False)
    for _ in range(4):
        talk.daily()
    assert sorted(reply.status_code for reply in race(4, talk.daily)) == [201, 409, 409, 409]
    assert talk.patch(paused, enabled=True).status_code == 409
    assert "Cancel one first" in call(stage, talk, "create_schedule", **DAILY)["text"]
    assert talk.list("schedules", "status") == ["paused"] + ["active"] * 5


def test_a_session_sees_and_cancels_only_its_own(stage, talk):
    other = Talk(talk.api)
    mine, theirs = talk.daily().json()["id"], other.daily().json()["id"]
    assert [row["id"] for row in json.loads(call(stage, talk, "list_schedules")["text"])["schedules"]] == [
        mine
    ]
    assert "has no schedule" in call(stage, talk, "cancel_schedule", schedule_id=theirs)["text"]
    assert talk.delete(f"schedules/{theirs}").status_code == 404
    assert json.loads(call(stage, talk, "cancel_schedule", schedule_id=mine)["text"])["status"] == "canceled"
    assert (talk.list("schedules"), other.list("schedules", "id")) == ([], [theirs])


def test_a_crash_between_making_a_schedule_and_noting_it_makes_no_second_one(stage, talk):
    call(stage, talk, "create_schedule", **DAILY)
    run = Run.objects.get()
    Message.objects.filter(position__gte=2).delete()
    Run.objects.update(status="running")
    chunks.add(run, [{}])
    stage.work()
    assert [json.loads(text)["id"] for text in talk.list("messages?role=tool", "text")] == talk.list(
        "schedules", "id"
    )
    assert Schedule.objects.count() == 1


def test_fires_wait_while_the_chat_driver_is_off_and_do_not_pile_up(stage, talk):
    talk.daily()
    drivers.stop(stage.operator, stage.agent)
    for _ in range(3):
        stage.tick()
    assert (stage.work(), talk.list("messages")) == ([], [])
    drivers.start(stage.operator, stage.agent, ["chat"])
    stage.work()
    assert talk.list("messages", "text") == ["Stand up.", "Done."]


def test_fires_do_not_pile_up_behind_a_busy_session_and_canceling_drops_the_one_that_waits(stage, talk):
    key = talk.daily().json()["id"]
    talk.post("messages", text="Busy.")
    for _ in range(3):
        stage.tick()
        talk.post(f"schedules/{key}/fire")
    assert talk.list("messages", "text") == ["Busy.", "Stand up."]
    talk.delete(f"schedules/{key}")
    assert len(stage.work()) == 1


def test_an_agent_that_always_schedules_again_is_stopped_at_depth_ten_with_an_alert(stage, talk):
    stage.server.script = lambda request: (
        Say(calls=[("create_schedule", soon())]) if is_opening(request) else "Ok."
    )
    talk.post("messages", text="Begin.")
    while stage.work() and Schedule.objects.filter(next_fire_at__isnull=False).exists():
        stage.tick()
    assert talk.list("schedules", "depth") == list(range(1, 11))
    assert "chain of 10 schedules" in talk.list("messages?role=tool", "text")[-1]
    assert [event.kind for event in Event.objects.all()] == ["runaway"]


def test_a_chain_cannot_fan_out_through_fires_that_wait(stage, talk):
    for _ in range(5):
        talk.post("schedules", **soon())
        stage.tick()
    stage.server.script = [Say(calls=[("create_schedule", soon())] * 5), "Ok."]
    attempts.attempt(runs.of(stage.operator.workspace).last().pk)
    assert talk.list("messages?role=tool", "is_error") == [False, True, True, True, True]


def test_what_a_person_asked_for_goes_on_and_shows_its_monthly_cost(stage, talk):
    talk.daily()
    for _ in range(11):
        stage.tick()
        stage.work()
    [shown] = talk.list("schedules")
    assert (shown["status"], shown["fires"]) == ("active", 11)
    assert shown["usd_per_month"] == pytest.approx(0.3)


def test_the_capability_can_be_turned_off(stage, talk):
    stage.configure(capabilities=[])
    assert "There is no tool" in call(stage, talk, "create_schedule", **DAILY)["text"]
