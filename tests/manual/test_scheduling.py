"""The examples of schedules, pulls, reports, alerts, budgets and agents."""

import json
import re
from datetime import UTC, datetime

import pytest

from chores.definitions.inline import parse_inline
from chores.definitions.markdown import parse_markdown
from everdict.specs.documents import load
from schedules.recurrence import Recurrence
from tests.chores.sessions.conftest import Talk
from tests.chores.stage import model
from tests.evaluation.traces.pulling import failing, recent
from tests.everdict.api.calling import Caller
from tests.installation import ROOT
from tests.manual.pages import TEXT, runs
from tests.projects import cases, project, write
from tests.servers.mock import Raw
from tests.servers.platforms.langfuse import PUBLIC_KEY, SECRET_KEY, LangfuseStandIn
from tests.servers.platforms.mlflow import MlflowStandIn
from tests.servers.platforms.otlp import OtlpFile
from tests.servers.platforms.phoenix import PhoenixStandIn

pytestmark = pytest.mark.once


def outline(value):
    return {key: outline(item) for key, item in value.items()} if isinstance(value, dict) else None


@runs("schedules.md", content="schedules:", commands="everdict apply")
def test_the_schedule_is_armed_and_shown(content, commands, typed, tmp_path):
    write(tmp_path, content, "everdict.yaml")
    assert ["nightly" in printed for printed in typed(commands)] == [True] * 3


def test_every_timing_in_the_tables_fires():
    now = datetime(2027, 1, 4, tzinfo=UTC)
    cells = re.findall(r"^\| (`.*?) \|", TEXT["recurrence.md"], re.MULTILINE)
    timings = re.findall(r"`(.*?)`", "".join(cells))
    assert timings
    for timing in timings:
        assert Recurrence(**{"rrule" if "FREQ" in timing else "cron": timing}, anchor=now).after(now) > now


@runs("sources.md", content="sources:")
def test_every_source_answers_a_probe(content, cli, joined, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGFUSE_SECRET_KEY", SECRET_KEY)
    (tmp_path / "traces").mkdir()
    OtlpFile(tmp_path / "traces/today.jsonl").add(*recent(1))
    sources = load(content.replace("pk-lf-1234", PUBLIC_KEY))["sources"]
    with MlflowStandIn() as mlflow, PhoenixStandIn() as phoenix, LangfuseStandIn() as langfuse:
        for source, platform in zip(sources, (mlflow, phoenix, langfuse), strict=False):
            source["endpoint"] = platform.url
        assert cli("apply", joined(json.dumps({"sources": sources}))).code == 0
        for source in sources:
            assert "checkout-agent" in cli("traces", "probe", source["id"]).out


@runs("traces.md", content="pull:", shown='"window"', promote="traces promote")
def test_a_pull_scores_traces_and_one_becomes_a_case(content, shown, promote, cli, typed, joined, server):
    server.script = failing("t1")
    with MlflowStandIn() as mlflow:
        mlflow.add(*recent(3))
        run = cli("runschedule", joined(content.replace("http://127.0.0.1:5000", mlflow.url)), "--json").json
    assert [passed for *_, passed in mlflow.scores] == [True, False, True]
    assert outline(run["pull"]) == outline(json.loads(shown))
    typed(promote.replace("RUN", run["id"]))
    assert [case["task"] for case in Caller().get("/datasets/incidents/cases").json()["results"]] == [
        "Task t1"
    ]


@runs("reports.md", view="views:", ask="everdict view", schedule="schedules:", read="everdict report")
def test_the_view_and_its_report_show_the_retriever(view, ask, schedule, read, cli, typed, joined):
    assert cli("runschedule", ROOT / "examples/retriever/everdict.yaml").code == 0
    assert cli("apply", joined(view, schedule)).code == 0
    by_version, by_week, everything = typed(ask)
    assert "75.0%" in by_version
    assert "75.0%" in by_week
    assert "retriever@1" in everything
    *writing, showing = read.splitlines()
    written, listed = typed("\n".join(writing))
    assert "# Retrieval, last 30 days" in written
    assert "<html" in typed(showing.replace("ID", listed.splitlines()[1].split()[0]))[0]


@runs("alerts.md", alerts="alerts:", shown='"kind"')
def test_a_webhook_gets_the_body_that_is_shown(alerts, shown, run, server, monkeypatch):
    monkeypatch.setenv("SLACK_URL", f"{server.url}/slack")
    server.script = lambda request: (
        Raw(404) if request.path == "/run" and request.text < "t3" else Raw(200, {"output": request.text})
    )
    run(project(server.url, 10) | load(re.sub(r"http://127.0.0.1:\d+", server.url, alerts)))
    [sent] = [request.json for request in server.requests if request.path != "/run"]
    assert (sent["kind"], outline(sent)) == ("run_failed", outline(json.loads(shown)))
    assert sent["message"].startswith(json.loads(shown)["message"])


@runs("spend.md", commands="everdict budget")
def test_a_budget_is_set_and_deleted(commands, typed):
    printed = typed(commands.replace("\n", " --json\n"))
    assert [json.loads(text)["usd"] for text in printed] == [100, None]


@runs("spend.md", capped="max_usd")
def test_a_run_stops_at_its_cap(capped, run, server):
    content = project(server.url) | load(capped)
    content["models"][0]["price"] = {"input": 10_000, "output": 10_000}  # A dollar a call.
    content["datasets"] = [{"id": "maths", "cases": cases(100)}]
    content["harnesses"][0]["id"] = "my-agent"
    content["judges"] = [{"id": "tone", "model": "gpt", "rubric": "Polite."}]
    result = run(content).json
    assert result["status"] == "incomplete"
    assert 5 <= result["scorecard"]["usage"]["usd"] <= 5 + 16


@runs("api.md", shown='"code"')
def test_an_error_is_worded_as_shown(shown, db):
    schedule = {"name": "nightly", "scorecard": {"dataset": "a", "harness": "b", "trials": 0}}
    assert Caller().post("/schedules", schedule).json() == json.loads(shown)


@runs("chores.md", daily="title:", triggered="on: regression", inline="chore check_docs:")
def test_the_chores_are_valid_and_recur(daily, triggered, inline):
    assert [parse_markdown(text).one_off for text in (daily, triggered)] == [False, False]
    assert [found.error for found in parse_inline(inline)] == [""]


@runs("agents.md", agents="agents:")
@runs("sessions.md", schedule="Summarise", monitor="wake_when")
def test_a_session_takes_the_schedule_and_the_monitor(
    agents, schedule, monitor, db, server, settings, tmp_path
):
    settings.HOME = tmp_path
    api = Caller()
    api.define({"models": [model(server.url, id="gpt")], **load(agents)})
    talk = Talk(api)
    assert talk.post("schedules", **load(schedule)).status_code == 201
    assert talk.post("monitors", **load(monitor)).status_code == 201
