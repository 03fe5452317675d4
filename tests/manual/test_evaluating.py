"""The examples that define datasets, harnesses, graders and judges, and compare their results."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from evaluation.trial import Answer, Case
from everdict.specs import parse
from everdict.workspaces import vault
from tests.manual.pages import runs
from tests.projects import cases, project, write
from tests.servers.mock import Raw

pytestmark = pytest.mark.once

GPT = "models: [{id: gpt, model: gpt-4o}]"
SHOUT = "datasets: [{id: shout, cases: [{task: hi, expected: HI}]}]"


def nightly(dataset, harness, **more):
    return json.dumps(
        {"schedules": [{"name": "nightly", "scorecard": {"dataset": dataset, "harness": harness, **more}}]}
    )


@pytest.fixture
def scored(cli, joined):
    def run(*examples):
        result = cli("runschedule", joined(*examples), "--json")
        assert result.code == 0, result.out + result.err
        return result.json["scorecard"]

    return run


@pytest.fixture
def agent(server):
    return f"harnesses: [{{id: agent, kind: http, url: '{server.url}/run'}}]"


@runs("projects.md", content="project: shop", commands="everdict apply")
@runs("scorecards.md", smoke="subset")
def test_the_project_file_runs_and_is_armed(content, commands, smoke, typed, joined, scored, server):
    verdict = server.script
    server.script = lambda request: verdict(request) if "polite" in request.text else "4"
    joined(content)
    ran, applied = typed(commands)
    assert "3 passed, 3 failed" in ran
    assert "next fire" in applied
    assert scored(content, smoke)["trials"] == {"planned": 3, "passed": 3, "failed": 0, "errored": 0}


@runs("datasets.md", capitals="id: capitals", fields="fields:")
def test_the_datasets_are_read(capitals, fields, scored, agent, server, tmp_path):
    server.script = "It is Lima."
    assert scored(capitals, agent, nightly("capitals", "agent"))["pass_rate"] == 0.5
    row = {"id": 7, "messages": [{"content": "Capital of Peru?"}], "gold": {"answer": "It is Lima."}}
    write(tmp_path, [row], "chats.json")
    chats = json.dumps({"datasets": [{"id": "chats", "file": "chats.json", **yaml.safe_load(fields)}]})
    assert scored(chats, agent, nightly("chats", "agent"))["pass_rate"] == 1
    assert server.requests[-1].text == "Capital of Peru?"


@runs("graders.md", sums="id: sums")
def test_the_built_in_graders_both_count(sums, scored, agent, server):
    server.script = ["A: 42", "Sorry. A: 42", "A: 41", "42"]
    assert scored(sums, agent, nightly("sums", "agent", trials=4))["pass_rate"] == 0.25


@runs("graders.md", code="def brief", graders="checks.py:brief")
def test_the_python_grader_counts_words(code, graders, scored, agent, tmp_path):
    write(tmp_path, code, "checks.py")
    dataset = {
        "id": "talk",
        "cases": [{"task": "word " * 50}, {"task": "word " * 51}],
        **yaml.safe_load(graders),
    }
    scorecard = scored(json.dumps({"datasets": [dataset]}), agent, nightly("talk", "agent"))
    assert scorecard["pass_rate"] == 0.5
    assert "51 words" in str(scorecard["worst_cases"])


@runs("extending.md", code="class Brief")
def test_the_new_kind_of_grader_counts_words(code):
    exec(code, defined := {})
    grader, case = parse(defined["Brief"], {"max_words": 2}), Case(id="a", task="")
    scores = [asyncio.run(grader.grade(case, Answer(output=text), None)) for text in ("a b", "a b c")]
    assert [score.passed for score in scores] == [True, False]


@runs("harnesses.md", plain="kind: model")
def test_the_model_harness_sends_its_settings(plain, scored, server):
    server.script = "HI"
    assert scored(GPT, SHOUT, plain, nightly("shout", "plain"))["pass_rate"] == 1
    assert server.requests[0].json["max_completion_tokens"] == 500


@runs("harnesses.md", support="kind: http")
def test_the_http_harness_speaks_its_agents_format(support, scored, server, operator):
    vault.store(operator, vault.SecretSpec(id="support-key", value="the-support-key"))
    server.script = Raw(200, {"choices": [{"message": {"content": "HI"}}]})
    assert scored(SHOUT, support, nightly("shout", "support"))["pass_rate"] == 1
    [request] = server.requests
    assert (request.text, request.headers["Authorization"]) == ("hi", "Bearer the-support-key")


@runs("harnesses.md", command="kind: command")
def test_the_command_harness_passes_the_task(command, scored, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    write(tmp_path, "import sys; print(sys.argv[2].upper())", "agent.py")
    assert scored(SHOUT, command, nightly("shout", "cli"))["pass_rate"] == 1


@runs("harnesses.md", code="def answer", bare="{id: fn,", with_env="MODE: strict")
def test_the_python_harness_reports_usage_and_gets_its_environment(
    code, bare, with_env, scored, operator, tmp_path
):
    write(tmp_path, code, "agent.py")
    scorecard = scored(SHOUT, bare, nightly("shout", "fn"))
    assert (scorecard["pass_rate"], scorecard["usage"]["input_tokens"]) == (1, 12)
    vault.store(operator, vault.SecretSpec(id="search-key", value="the-search-key"))
    demands = "import os\nos.environ['MODE'], os.environ['OPENAI_API_KEY'], os.environ['SEARCH_KEY']\n"
    write(tmp_path, demands + code, "agent.py")
    assert scored(SHOUT, with_env, nightly("shout", "fn"))["pass_rate"] == 1


@runs("models.md", models="models:")
@runs("judges.md", judges="judges:", verdict='"pass"')
@pytest.mark.parametrize("model", ["claude", "local"])
def test_the_models_are_priced_and_the_verdict_is_read(models, judges, verdict, model, scored, server):
    server.script = ["Hello.", verdict]
    plain = f"harnesses: [{{id: plain, kind: model, model: {model}}}]"
    scorecard = scored(models, judges, SHOUT, plain, nightly("shout", "plain", judges=["tone"]))
    assert (scorecard["pass_rate"], scorecard["usage"]["unpriced_calls"]) == (1, 0)


@runs("verdicts.md", schedule="confirm: true")
def test_a_first_run_under_the_floor_is_a_regression(schedule, cli, joined, agent, server):
    server.script = "wrong"
    support = json.dumps({"datasets": [{"id": "support", "cases": cases(2)}]})
    result = cli("runschedule", joined(support, agent, schedule), "--json")
    assert (result.code, result.json["diff"]["rules"]) == (1, ["min_pass_rate"])


@runs("verdicts.md", shown="Verdict ")
def test_a_regression_is_worded_as_shown(shown, run, cli, server):
    content = project(server.url, 30)
    content["harnesses"][0]["id"] = content["schedules"][0]["scorecard"]["harness"] = "fn"
    run(content)
    server.script = lambda request: request.text[:2]
    content["harnesses"][0]["timeout"] = 60
    run(content)
    expected, printed = (re.sub(r"\d+(\.\d+)?", "N", text) for text in (shown, cli("diff", "nightly").out))
    assert set(expected.splitlines()) <= set(printed.splitlines()), printed
