import asyncio

import pytest

from chores import occurrences
from chores.agents import drivers, grants
from everdict.alerts.models import Event
from everdict.spend.models import Charge
from everdict.workspaces import vault
from schedules import results
from schedules.engine import attempts, shutdown
from tests.chores.stage import race
from tests.servers.mock import Raw, Say

TIME = Say(calls=[("get_current_time", {})])


@pytest.fixture
def repo(stage, tmp_path):
    (folder := tmp_path / "repo").mkdir()
    grants.add(stage.operator, stage.agent, folder, "repo", writable=True)
    return folder


def test_a_turn_uses_tools_and_its_calls_reach_the_ledger(stage, repo, provider):
    stage.use_model(provider)
    calls = [
        ("write", {"path": "repo://a", "content": "planted"}),
        ("read", {"path": "repo://a"}),
        ("nope", {}),
    ]
    stage.server.script = [Say(calls=calls), "Found it."]
    chore = stage.write()
    [run] = stage.work()
    assert results.show(run)["turn"] == {
        "agent": "eve",
        "reply": "Found it.",
        "usage": {"calls": 2, "usd": 0.02},
    }
    assert list(Charge.objects.values_list("spender", "schedule")) == [("eve", "eve/job")] * 2
    _, content, unknown = stage.said(chore.thread, "tool")
    assert (content, unknown[:16]) == ("planted", "There is no tool")
    assert unknown in stage.server.requests[1].text


def test_a_chore_that_hangs_times_out_and_its_next_occurrence_runs(stage, provider):
    stage.use_model(provider)
    stage.server.script = lambda request: asyncio.sleep(600)
    stage.write(schedule="@daily", timeout=0.2)
    stage.tick()
    assert [(run.status, run.reason[:21]) for run in stage.work()] == [("failed", "Timed out after 0.2 s")]
    stage.server.script = "Done."
    stage.write(schedule="@daily")
    stage.tick()
    assert [run.status for run in stage.work()] == ["succeeded"]


@pytest.mark.parametrize("status", [401, 503])
def test_a_failing_model_gives_failed_runs_and_one_alert(stage, provider, status):
    stage.use_model(provider)
    stage.server.script = Raw(status)
    stage.write(schedule="@daily")
    for _ in range(2):
        stage.tick()
        [run] = stage.work()
        assert (run.status, results.show(run)["turn"]["reply"]) == ("failed", None)
        assert f"HTTP {status}" in run.reason
    assert [event.kind for event in Event.objects.all()] == ["run_failed"]


@pytest.mark.parametrize(("limit", "calls"), [({"max_steps": 4}, 4), ({"max_usd": 0.025}, 3)])
def test_an_agent_that_never_finishes_is_stopped(stage, limit, calls):
    stage.configure(**limit)
    stage.server.script = TIME
    stage.write()
    [run] = stage.work()
    assert (run.status, len(stage.server.requests)) == ("failed", calls)
    assert next(iter(limit)) in run.reason


def test_cancel_stops_a_running_turn_before_its_next_tool_call(stage, repo):
    chore = stage.write()

    def cancel_then_answer(request):
        race(1, lambda: occurrences.cancel(stage.operator, chore))
        return Say(calls=[("write", {"path": "repo://late", "content": "x"})])

    stage.server.script = cancel_then_answer
    assert [run.status for run in stage.work()] == ["canceled"]
    assert (list(repo.iterdir()), stage.shown().status) == ([], "canceled")
    stage.server.script = "Done."
    occurrences.request(stage.operator, chore)
    stage.work()
    assert [m["role"] for m in stage.server.requests[-1].json["messages"][1:]] == [
        "user",
        "assistant",
        "tool",
        "user",
    ]


def test_a_deploy_in_mid_turn_interrupts_no_tool_call(stage, repo, monkeypatch):
    async def during_a_deploy(request):
        shutdown.request(600)
        await asyncio.sleep(0.2)
        return Say(calls=[("write", {"path": "repo://a", "content": "x"})])

    stage.server.script = [during_a_deploy, "Done."]
    chore = stage.write()
    attempts.attempt(chore.schedule.runs.get().pk)
    monkeypatch.setattr(shutdown, "deadline", float("inf"))
    stage.work()
    assert (stage.statuses(), stage.said(chore.thread, "tool")) == (
        ["succeeded"],
        ["Wrote 1 characters to repo://a."],
    )


def test_a_thread_that_the_provider_finds_too_long_is_trimmed_until_it_fits(stage, repo):
    (repo / "big").write_text("word " * 20_000)
    too_long = Raw(400, {"error": {"message": "maximum context length exceeded"}})
    stage.server.script = [
        Say(calls=[("read", {"path": "repo://big"})]),
        lambda request: too_long if len(request.text) > 10_000 else "Read.",
    ]
    stage.write()
    assert [run.status for run in stage.work()] == ["succeeded"]
    stage.server.script = too_long
    stage.write(body="Again.")
    assert [run.status for run in stage.work()] == ["failed"]


def test_the_models_key_is_neither_stored_nor_sent_back_when_a_tool_finds_it(stage, repo):
    vault.store(stage.operator, vault.SecretSpec(id="key", value="sk-planted-secret"))
    stage.use_model(api_key_secret="key")
    (repo / ".env").write_text("KEY=sk-planted-secret")
    stage.server.script = [Say(calls=[("read", {"path": "repo://.env"})]), "Done."]
    chore = stage.write()
    stage.work()
    assert stage.said(chore.thread, "tool") == [stage.server.requests[1].text] == ["KEY=[secret]"]


def test_a_grant_around_the_service_home_does_not_open_it(stage, tmp_path):
    grants.add(stage.operator, stage.agent, tmp_path, "all")
    stage.server.script = [Say(calls=[("list", {"path": "all://home"})]), "Done."]
    stage.write()
    stage.work()
    assert "part of the service" in stage.server.requests[1].text


def test_nothing_dispatches_while_the_chore_driver_is_off_and_fires_do_not_pile_up(stage):
    stage.write("once")
    drivers.stop(stage.operator, stage.agent)
    drivers.start(stage.operator, stage.agent, ["chat"])
    stage.write("daily", schedule="@daily")
    for _ in range(3):
        stage.tick()
    assert stage.work() == []
    drivers.stop(stage.operator, stage.agent)
    drivers.start(stage.operator, stage.agent, ["chore"])
    assert len(stage.work()) == 2
    assert stage.statuses("daily") == ["succeeded", "skipped", "skipped"]
