import pytest

from chores.agents.section import model_of
from everdict.workspaces.access import Role
from schedules.models import Schedule
from tests.chores.stage import model
from tests.everdict.api.calling import Caller

JOB = "/agents/eve/chores/job"


@pytest.fixture
def api(stage):
    return Caller(role=Role.MEMBER)


def test_a_chore_is_written_run_changed_canceled_and_deleted(stage, api):
    new = {"name": "job", "body": "---\nSay: “hi”", "title": 'A: "b" # c', "schedule": "*/5 * * * *"}
    assert api.post("/agents/eve/chores", new).json().items() >= new.items()
    assert api.post("/agents/eve/chores", new).status_code == 409
    first, second = (api.post(f"{JOB}/run") for _ in range(2))
    assert (first.status_code, first.json()["id"]) == (202, second.json()["id"])
    stage.work()
    assert [m["text"] for m in api.get(f"{JOB}/messages").json()["results"]] == [new["body"], "Done."]
    assert api.patch(JOB, {"schedule": "0 0 30 2 *"}).json()["fields"].keys() == {"schedule"}
    assert api.patch(JOB, {"schedule": None, "body": "Once."}).json()["status"] == "pending"
    assert [run["status"] for run in api.post(f"{JOB}/cancel").json()["results"]] == ["canceled"]
    assert (api.delete(JOB).status_code, api.get(JOB).status_code) == (204, 404)
    assert [run["status"] for run in api.get(f"{JOB}/runs").json()["results"]] == ["canceled", "succeeded"]


def test_a_repeated_idempotency_key_starts_no_second_run(stage, api):
    stage.write(schedule="@daily")
    for _ in range(2):
        api.post(f"{JOB}/run", headers={"Idempotency-Key": "k"})
        stage.work()
    assert stage.statuses() == ["succeeded"]


def test_another_workspace_sees_nothing(stage, api):
    stage.write()
    session = api.post("/sessions", {"agent": "eve"}).json()["id"]
    paths = [JOB, f"{JOB}/runs", f"/sessions/{session}/messages", f"/sessions/{session}/schedules"]
    assert {Caller("other").get(path).status_code for path in paths} == {404}


def test_no_key_can_get_or_steer_a_shell_or_open_a_private_host(stage):
    admin = Caller()
    session = admin.post("/sessions", {"agent": "eve"}).json()["id"]
    replies = [
        admin.patch("/agents/eve", change) for change in ({"shell": True}, {"allowed_hosts": ["wiki"]})
    ]
    stage.configure(shell=True)
    replies += [
        admin.post("/agents/eve/chores", {"name": "job", "body": "Run this."}),
        admin.post(f"/sessions/{session}/messages", {"text": "Run this."}),
        admin.post(
            f"/sessions/{session}/schedules", {"message": "Run this.", "cron_expression": "0 0 * * *"}
        ),
    ]
    assert [reply.status_code for reply in replies] == [403] * 5


@pytest.mark.parametrize(("named", "status"), [(None, 403), ("m", 403), ({"id": "m", "version": "1"}, 201)])
def test_no_key_can_replace_the_model_that_drives_a_shell(stage, named, status):
    stage.configure(shell=True, model=named)
    before = model_of(stage.agent)
    assert Caller().post("/models", model(stage.server.url, "anthropic")).status_code == status
    assert model_of(stage.agent) == before
    assert Caller().post("/models", model(stage.server.url, id="other")).status_code == 201


def test_deleting_an_agent_ends_all_that_it_had_scheduled(stage, api):
    run = stage.write("once").schedule.runs.get()
    stage.write(schedule="@daily")
    session = api.post("/sessions", {"agent": "eve"}).json()["id"]
    api.post(f"/sessions/{session}/monitors", {"tool": "get_current_time", "cron_expression": "0 0 * * *"})
    assert api.delete("/agents/eve").status_code == 204
    assert [schedule.state for schedule in Schedule.objects.all()] == ["deleted"] * 3
    assert api.get(f"/runs/{run.pk}").json()["status"] == "canceled"
