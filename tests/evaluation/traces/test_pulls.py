import pytest

from evaluation.catalog.models import CaseRow
from evaluation.traces import admin  # noqa: F401  It describes pulls to the pages.
from evaluation.traces.pulls import target
from evaluation.traces.pulls.spec import PullSpec
from everdict.alerts.models import Event
from schedules import results
from schedules.admin.kinds import KINDS
from schedules.models import Run
from tests.evaluation.traces.pulling import ago, counts, failing, ids, judged, pulling, recent
from tests.projects import write
from tests.servers.platforms.otlp import OtlpFile
from tests.servers.platforms.standin import LATENCY, SCOPE, TOKENS_IN, TOKENS_OUT, Recorded


def test_each_trace_is_judged_once_and_a_second_pull_takes_only_what_is_new(run, store, server):
    store.add(*recent(7))
    server.script = failing("t3")
    first = run(pulling(store, server))
    assert (first.code, first.json["status"], counts(first)) == (0, "succeeded", [7, 6, 1, 0])
    assert first.json["scorecard"]["usage"]["calls"] == 7
    store.add(*recent(2, "new"))
    assert counts(run(pulling(store, server))) == [2, 2, 0, 0]
    assert judged(server) == ids(recent(7) + recent(2, "new"))


def test_without_judges_errors_and_empty_outputs_fail_and_tokens_are_added_up(run, mlflow):
    broken = [Recorded("raised", ago(hours=1), error="KeyError"), Recorded("mute", ago(hours=1), output=" ")]
    mlflow.add(*recent(2), *broken)
    result = run(pulling(mlflow))
    scorecard, usage = result.json["scorecard"], result.json["pull"]["usage"]
    assert (counts(result), scorecard["latency"]["p95"], scorecard["usage"]["calls"]) == (
        [4, 2, 2, 0],
        LATENCY,
        0,
    )
    assert {case["reason"] for case in scorecard["worst_cases"]} == {
        "KeyError",
        "not_empty: The output is empty.",
    }
    assert (usage["input_tokens"], usage["output_tokens"]) == (4 * TOKENS_IN, 4 * TOKENS_OUT)


def test_graders_join_the_built_in_checks(run, mlflow):
    mlflow.add(*recent(2))
    result = run(pulling(mlflow, graders=[{"id": "latency", "config": {"max_seconds": 1}}]))
    rates = {name: it["pass_rate"] for name, it in result.json["scorecard"]["by_grader"].items()}
    assert rates == {"not_empty": 1, "latency": 0}


def test_the_payloads_judges_outrank_the_sources(run, mlflow, server):
    mlflow.add(*recent(2))
    assert counts(run(pulling(mlflow, server, judges=[]))) == [2, 2, 0, 0]
    assert not server.requests


def test_an_empty_window_is_reported_as_empty_and_not_as_a_pass(run, mlflow):
    mlflow.add(Recorded("old", ago(hours=25)))
    result = run(pulling(mlflow))
    assert (result.code, result.json["status"], counts(result)) == (0, "succeeded", [0, 0, 0, 0])
    assert (result.json["scorecard"]["pass_rate"], result.json["diff"]) == (None, None)
    assert "empty" in result.json["reason"]


def test_a_tag_groups_traces_into_cases_that_pair_across_nights(run, mlflow):
    content = pulling(mlflow, correlate="tag", scope=SCOPE)
    mlflow.add(*recent(3, tags={"everdict.case_id": "refund"}), *recent(2, "untagged"))
    first = run(content)
    assert (first.json["scorecard"]["cases"], counts(first)) == (3, [5, 5, 0, 0])
    mlflow.add(*recent(3, "next", tags={"everdict.case_id": "refund"}))
    run(content)
    refunds = CaseRow.objects.filter(key="refund")
    assert (refunds.count(), refunds.values("content").distinct().count()) == (6, 1)


@pytest.mark.parametrize("choice", [{"limit": 30}, {"sample": 0.1}, {"sample": 0.5, "limit": 30}])
def test_a_sample_is_stated_repeatable_and_spread_over_the_window(run, mlflow, server, choice):
    mlflow.page_size = 50
    mlflow.add(*recent(300))
    content = pulling(mlflow, server, **choice)
    assert run(content).json["pull"]["note"].startswith("30 sampled from 300")
    chosen = judged(server)
    assert {int(key[1:]) // 100 for key in chosen} == {0, 1, 2}
    assert counts(run(content)) == [0, 0, 0, 0]
    run(content, "--workspace", "other")
    assert judged(server) == sorted(chosen * 2)


def test_only_judged_pulls_have_a_limit_by_default_and_null_lifts_it(run, mlflow, server, monkeypatch):
    monkeypatch.setattr(target, "JUDGED_LIMIT", 3)
    mlflow.add(*recent(5))
    contents = pulling(mlflow, server), pulling(mlflow, server, limit=None), pulling(mlflow)
    assert [counts(run(it, "--workspace", f"w{n}"))[0] for n, it in enumerate(contents)] == [3, 5, 5]


def test_a_trace_too_long_for_the_judge_is_marked_and_never_cut(run, mlflow, server):
    mlflow.add(*recent(1), Recorded("long", ago(hours=1), output="x" * 50_000))
    content = pulling(mlflow, server)
    content["models"][0]["context_tokens"] = 2000
    result = run(content)
    assert (result.code, counts(result), judged(server)) == (3, [2, 1, 0, 1], ["t0"])
    assert "Too long for the judge" in next(iter(result.json["scorecard"]["errors"]))


def test_a_trace_without_content_is_not_sent_to_a_judge(run, mlflow, server):
    mlflow.add(Recorded("blank", ago(hours=1), "", ""))
    result = run(pulling(mlflow, server))
    assert (counts(result), server.requests) == ([1, 0, 0, 1], [])
    assert "content capture" in next(iter(result.json["scorecard"]["errors"]))


def test_secrets_and_nul_characters_in_a_trace_are_not_stored(run, mlflow, monkeypatch):
    monkeypatch.setenv("TOKEN", "a-long-token")
    text = "a-long-token\0"
    mlflow.add(Recorded("a", ago(hours=1), text, text, error=text, tags={"everdict.case_id": text * 50}))
    result = run(pulling(mlflow, source={"api_key_env": "TOKEN"}, correlate="tag"))
    assert counts(result) == [1, 0, 1, 0]
    assert "a-long-token" not in result.out + CaseRow.objects.get().body


def test_a_night_that_really_got_worse_is_a_regression_without_shared_cases(run, mlflow):
    def night(name, failures):
        mlflow.add(*recent(100 - failures, name), *recent(failures, f"{name}-failed", error="KeyError"))
        result = run(pulling(mlflow))
        return result.code, result.json["diff"] and result.json["diff"]["verdict"]

    assert night("mon", 5) == (0, None)
    assert night("tue", 7) == (0, "inconclusive")
    assert night("wed", 40) == (1, "regression")
    assert Event.objects.filter(kind="regression").count() == 1


def test_a_pull_can_be_rescored_without_its_source(run, cli, mlflow, server):
    mlflow.add(*recent(3))
    content = pulling(mlflow, server)
    first = run(content).json["id"]
    content["judges"][0]["rubric"] = "Stricter."
    run(content)
    mlflow.requests.clear()
    server.script = failing("t1")
    assert (counts(cli("rescore", first, "--json")), mlflow.requests) == ([3, 2, 1, 0], [])


def test_the_estimate_follows_the_last_pulls_traffic(run, operator, mlflow, server):
    mlflow.add(*recent(10))
    spent = run(pulling(mlflow, server)).json["scorecard"]["usage"]["usd"]
    half = target.PullTarget().estimate(operator.workspace, PullSpec(source="prod", sample=0.5))
    assert (half.calls, half.usd) == (5, pytest.approx(spent / 2))


def test_a_run_that_was_read_just_before_it_was_planned_can_be_shown(run, mlflow):
    run(pulling(mlflow))
    stale = Run.objects.get()
    stale.pins = None
    assert results.show(stale)["pull"] is None
    assert list(KINDS["pull"].notes(stale)) == []


def test_the_summary_says_what_was_taken(cli, mlflow, tmp_path):
    mlflow.add(*recent(5))
    out = cli("runschedule", write(tmp_path, pulling(mlflow, limit=2, write_back=True))).out
    assert "2 sampled from 5" in out
    assert "2 traces written" in out


@pytest.mark.parametrize(
    ("pull", "message"),
    [
        ({"source": "prdo"}, 'pull.source: there is no source "prdo". Did you mean "prod"'),
        ({"judges": ["tone"]}, 'pull.judges[0]: there is no judge "tone"'),
        ({"sample": 100}, "pull.sample"),
        ({"limit": 0}, "pull.limit"),
        ({"write_back": True}, "pull.write_back: the source"),
        ({"graders": [{"id": "exact"}]}, "pull.graders[0]"),
        ({"graders": [{"id": "command", "config": {"command": "true"}}]}, "runs code"),
    ],
)
def test_a_pull_that_could_not_run_is_refused(run, tmp_path, pull, message):
    content = pulling(OtlpFile(tmp_path / "traces.json"))
    content["schedules"][0]["pull"] |= pull
    result = run(content)
    assert (result.code, message in result.err) == (2, True), result.err
