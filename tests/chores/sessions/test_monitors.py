import pytest

from everdict.alerts.models import Event
from tests.chores.sessions.test_scheduling import call
from tests.servers.mock import Mock, Raw


@pytest.fixture
def page(stage):
    with Mock() as site:
        stage.configure(allowed_hosts=[site.url.removeprefix("http://")])
        yield site


def watching(page, **more):
    return {"cron_expression": "* * * * *", "tool": "web_fetch", "arguments": {"url": page.url}, **more}


def wakes_after_each(stage, page, contents):
    counts = []
    for content in contents:
        page.script = Raw(200, content) if content else Raw(503)
        stage.tick()
        counts.append([run.kind for run in stage.work()].count("message"))
    return counts


def test_a_monitor_records_each_probe_survives_a_failure_and_wakes_once_for_a_change(stage, talk, page):
    key = talk.post("monitors", **watching(page, wake_when="changed", message="Tell me.")).json()["id"]
    assert wakes_after_each(stage, page, ["v1", "v1", None, "v1"]) == [0, 0, 0, 0]
    assert stage.server.requests == []
    assert wakes_after_each(stage, page, ["v2", "v2"]) == [1, 0]
    results = talk.list(f"monitors/{key}/messages")[::-1]
    assert [result["is_error"] or result["text"] for result in results] == [
        "v1",
        "v1",
        True,
        "v1",
        "v2",
        "v2",
    ]
    wake, _reply = talk.list("messages")
    assert (wake["role"], wake["schedule"], wake["text"][:8]) == ("user", key, "Tell me.")
    assert '"result":"v2"' in wake["text"]


@pytest.mark.parametrize(
    ("rule", "wakes"),
    [
        ({"wake_when": "equals", "value": "up"}, [1, 0, 0, 0, 1, 0]),
        ({"wake_when": "not_equals", "value": "up"}, [0, 0, 1, 0, 0, 1]),
        ({}, [0] * 6),
    ],
)
def test_only_a_transition_wakes_the_agent(stage, talk, page, rule, wakes):
    talk.post("monitors", **watching(page, **rule))
    assert wakes_after_each(stage, page, ["up", "up\n", "down", "worse", "up", "down"]) == wakes


def test_a_failing_probe_alerts_once_however_well_the_chat_goes(stage, talk, page):
    talk.post("monitors", **watching(page))
    for _ in range(2):
        wakes_after_each(stage, page, [None])
        talk.post("messages", text="Hello.")
        assert [run.status for run in stage.work()] == ["succeeded"]
    assert list(Event.objects.values_list("kind", flat=True)) == ["run_failed"]


def test_a_change_past_the_recorded_part_is_still_a_change(stage, talk, page):
    talk.post("monitors", **watching(page, wake_when="changed"))
    assert wakes_after_each(stage, page, ["x" * 50_000 + end for end in "ab"]) == [0, 1]


@pytest.mark.parametrize("half", ["schedules", "monitors"])
def test_canceling_either_half_ends_both(stage, talk, page, half):
    assert not call(stage, talk, "create_monitor", **watching(page))["is_error"]
    [key] = talk.list("monitors", "id")
    talk.post(f"monitors/{key}/fire")
    talk.delete(f"{half}/{key}")
    assert (talk.list("schedules"), talk.list("monitors"), stage.work()) == ([], [], [])


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"tool": "shell"}, "tool"),
        ({"arguments": {}}, "arguments.url"),
        ({"wake_when": "equals"}, "value"),
        ({"cron_expression": ""}, "cron_expression"),
    ],
)
def test_a_monitor_that_could_not_work_is_refused(talk, page, change, field):
    assert talk.post("monitors", **watching(page, **change)).json()["fields"].keys() == {field}
    assert talk.list("schedules") == []
