import pytest

from evaluation.harnesses.model import ModelHarness
from evaluation.trial import Case, ToolUse
from everdict.errors import Outage
from everdict.specs import parse
from tests.servers.calling import Given, client_for, with_http
from tests.servers.mock import Mock, Raw, Say


def ask(server, model=None, trials=1, **fields):
    async def work(http):
        harness = parse(ModelHarness, {"id": "plain", "model": "gpt", **fields})
        put = harness.connect(Given(http, client_for(server, http, **model or {})))
        return [await put(Case(task="2+2"), trial, None) for trial in range(trials)][-1]

    return with_http(work)


def test_the_task_is_the_users_message_and_the_call_is_billed():
    with Mock(Say("4", [("add", {"a": 2})])) as server:
        answer = ask(server, system="Be brief.", tools=[{"name": "add"}], parameters={"seed": 1})
    sent = server.requests[0].json
    assert [message["content"] for message in sent["messages"]] == ["Be brief.", "2+2"]
    assert (sent["seed"], sent["tools"][0]["function"]["name"]) == (1, "add")
    assert (answer.output, answer.tool_calls, answer.bill.usd) == ("4", [ToolUse("add", {"a": 2})], 0.12)


def test_four_trials_are_four_calls():
    with Mock() as server:
        ask(server, trials=4)
    assert len(server.requests) == 4


def test_a_rejected_request_fails_the_trial_but_a_providers_fault_does_not():
    with Mock([Raw(400, "flagged"), Raw(500)]) as server:
        assert "HTTP 400: flagged" in ask(server).failure
        with pytest.raises(Outage):
            ask(server)


def test_a_reply_that_was_cut_off_is_graded_unless_it_is_empty():
    with Mock([Say("It is", stop="cut_off"), Say(stop="cut_off")]) as server:
        partial, empty = ask(server), ask(server)
    assert (partial.output, partial.failure) == ("It is", "")
    assert "token limit" in empty.failure
    assert empty.bill.usd == 0.12


def test_the_harnesss_time_out_fails_the_trial_and_the_models_is_an_outage():
    with Mock(latency=60) as server:
        assert ask(server, timeout=0.3).failure.startswith("Timed out")
        with pytest.raises(Outage):
            ask(server, model={"timeout": 0.1})
