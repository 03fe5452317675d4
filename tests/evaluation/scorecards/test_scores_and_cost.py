"""What a scorecard says when agents, judges and providers misbehave."""

import pytest

from evaluation.scorecards.models import Trial
from everdict.spend.models import Charge
from tests.projects import agreeable, project, write
from tests.servers.mock import Raw, Say, closed_port, verdict


def judging(reply):
    return lambda request: request.text if request.path == "/run" else reply(request)


def counts(result):
    trials = result.json["scorecard"]["trials"]
    return trials["passed"], trials["failed"], trials["errored"]


@pytest.mark.parametrize(
    "reply", [Say("It looks fine to me."), Say('{"reason": "x"}'), Say('{"reason": "It is', stop="cut_off")]
)
def test_an_unreadable_verdict_is_errored_kept_and_charged(run, server, reply):
    server.script = judging(lambda _: reply)
    result = run(project(server.url, count=1, judges=1))
    assert (result.code, counts(result), result.json["scorecard"]["pass_rate"]) == (3, (0, 0, 1), None)
    score = Trial.objects.get().findings["judge:judge0"]
    assert (score.passed, score.raw) == (None, reply.text)
    assert "unreadable" in score.reason
    assert result.json["scorecard"]["judge_usage"]["judge0"]["usd"] == pytest.approx(0.00036)


def test_a_judge_outage_is_incomplete_and_a_retry_pays_only_for_what_is_missing(run, server):
    down = ("\nt0\n", "\nt1\n", "\nt2\n")
    server.script = judging(lambda request: Raw(503) if any(t in request.text for t in down) else verdict())
    first = run(project(server.url, count=10, judges=1))
    assert (first.code, first.json["status"], counts(first)) == (3, "incomplete", (7, 0, 3))
    assert "7 of 10 scored" in first.json["reason"]

    server.script, before = agreeable, len(server.requests)
    second = run(project(server.url, count=10, judges=1), "--retry-errors")
    assert (second.code, second.json["id"], counts(second)) == (0, first.json["id"], (10, 0, 0))
    assert [request.path for request in server.requests[before:]] == ["/v1/chat/completions"] * 3
    assert second.json["scorecard"]["usage"]["calls"] == 20


def test_an_incomplete_run_continues_only_on_request(run, server):
    server.script = Raw(403)
    first = run(project(server.url))
    server.script = agreeable
    assert run(project(server.url)).json["id"] != first.json["id"]


def test_cases_that_the_agent_rejects_fail_and_are_not_judged(run, server):
    server.script = lambda request: Raw(400) if request.text in ("t0", "t4") else agreeable(request)
    result = run(project(server.url, count=8, judges=1))
    assert (result.code, counts(result), result.json["scorecard"]["pass_rate"]) == (0, (6, 2, 0), 0.75)
    assert len(server.requests) == 8 + 6
    assert "400" in result.json["scorecard"]["worst_cases"][0]["reason"]


def test_an_unreachable_agent_scores_nothing(run):
    with closed_port() as port:
        result = run(project(f"http://127.0.0.1:{port.getsockname()[1]}"))
    scorecard = result.json["scorecard"]
    assert (result.code, counts(result), scorecard["pass_rate"]) == (3, (0, 0, 3), None)
    assert "refused" in next(iter(scorecard["errors"]))


@pytest.mark.parametrize("refusal", [Raw(401), Raw(429, {"error": {"type": "insufficient_quota"}})])
def test_a_billing_error_stops_the_run_early_and_it_can_be_resumed(run, server, refusal):
    server.script = judging(lambda _: refusal)
    content = project(server.url, count=200, judges=1, concurrency=2)
    first = run(content)
    assert (first.code, first.json["status"]) == (3, "incomplete")
    assert f"HTTP {refusal.status}" in first.json["reason"]
    assert sum(request.path != "/run" for request in server.requests) <= 2
    assert len(server.requests) < 20

    server.script = agreeable
    assert counts(run(content, "--retry-errors")) == (200, 0, 0)
    assert sum(request.path == "/run" for request in server.requests) == 200


def test_each_trial_is_a_real_call(run, server):
    run(project(server.url, count=1, trials=4))
    assert sorted(request.json["trial"] for request in server.requests) == [0, 1, 2, 3]


def test_a_resumed_run_counts_each_finished_call_once(run, server):
    server.script = ["t0", "t0", "t0", Raw(401), "t0"]
    content = project(server.url, count=1, trials=4, concurrency=1)
    run(content)
    usage = run(content, "--retry-errors").json["scorecard"]["usage"]
    assert (len(server.requests), usage["calls"], usage["input_tokens"] + usage["output_tokens"]) == (
        5,
        4,
        400,
    )


def model_project(server, name):
    content = project(server.url, count=1)
    content["models"] = [{"id": "gpt", "model": name, "base_url": f"{server.url}/v1"}]
    content["harnesses"] = [{"id": "agent", "kind": "model", "model": "gpt"}]
    return content


def test_cached_tokens_are_charged_at_their_own_price(run, server):
    usage = {
        "prompt_tokens": 17903,
        "completion_tokens": 100,
        "prompt_tokens_details": {"cached_tokens": 17817},
    }
    server.script = Raw(200, {"choices": [{"message": {"content": "t0"}}], "usage": usage})
    for _ in range(2):  # The second run takes its rates from the database.
        assert run(model_project(server, "gpt-4o")).json["scorecard"]["usage"]["usd"] == pytest.approx(
            0.02348625
        )
    assert Charge.objects.first().cache_read_tokens == 17817


def test_an_unknown_model_is_unpriced_and_never_free(run, server):
    usage = run(model_project(server, "home-made-7b")).json["scorecard"]["usage"]
    assert (usage["usd"], usage["unpriced_calls"]) == (None, 1)


def test_a_partly_priced_total_says_so(cli, server, tmp_path):
    result = cli("runschedule", write(tmp_path, project(server.url, judges=1)))
    assert "6 calls, at least $0.0011 (3 unpriced)" in result.out


def test_a_missing_key_stops_the_run_before_any_call(run, server):
    content = project(server.url, judges=1)
    content["models"][0]["api_key_env"] = "EVERDICT_UNSET_KEY"
    result = run(content)
    assert (result.code, server.requests) == (3, [])
    assert "EVERDICT_UNSET_KEY is not set" in result.json["reason"]


def test_secrets_and_unstorable_characters_never_reach_results(run, server, monkeypatch):
    monkeypatch.setenv("AGENT_TOKEN", 'sk-"planted"-0123456789')
    server.script = lambda request: Say(
        f"\0 {request.headers['X-Token']}", [("leak", {"\0": 'sk-"planted"-0123456789'})]
    )
    content = project(server.url, count=1)
    content["harnesses"][0]["headers"] = {"X-Token": {"env": "AGENT_TOKEN"}}
    result = run(content)
    trial = Trial.objects.get()
    assert trial.output == "\N{REPLACEMENT CHARACTER} [secret]"
    assert "planted" not in f"{result.out}{trial.scores}{trial.detail}"


def test_max_usd_ends_a_run_as_incomplete_and_resumable(run, server):
    content = project(server.url, count=100, judges=1, concurrency=1, schedule={"max_usd": 0.02})
    first = run(content)
    assert (first.json["status"], "max_usd" in first.json["reason"]) == ("incomplete", True)
    assert 0.02 <= first.json["scorecard"]["usage"]["usd"] < 0.021
    assert counts(run(content, "--retry-errors")) == (100, 0, 0)
