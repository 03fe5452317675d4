"""What a scorecard covers, and how it is added up."""

import pytest

from evaluation.catalog.models import Harness
from evaluation.scorecards.models import Trial
from schedules import results
from schedules.models import Run
from tests.projects import project, write
from tests.servers.mock import Raw, verdict


def tagged(server, **scorecard):
    content = project(server.url, count=6, **scorecard)
    for number, case in enumerate(content["datasets"][0]["cases"]):
        case["tags"] = ["odd" if number % 2 else "even"]
    return content


def test_rates_are_given_per_grader_judge_and_tag(run, server):
    def script(request):
        if request.path != "/run":
            return verdict("\nt5\n" not in request.text, "Rude.")
        return "wrong" if (request.text, request.json["trial"]) == ("t0", 1) else request.text

    server.script = script
    scorecard = run(tagged(server, judges=1, trials=2)).json["scorecard"]
    assert scorecard["pass_rate"] == pytest.approx(4.5 / 6)
    assert (scorecard["pass_at_k"]["2"], scorecard["pass_hat_k"]["2"]) == pytest.approx((5 / 6, 4 / 6))
    assert scorecard["flaky_cases"] == 1
    assert scorecard["by_grader"]["exact"]["failed"] == 1
    assert scorecard["by_judge"]["judge0"]["failed"] == 2
    assert {tag: rate["passed"] for tag, rate in scorecard["by_tag"].items()} == {"even": 5, "odd": 4}
    assert (scorecard["agent_usage"]["calls"], scorecard["judge_usage"]["judge0"]["calls"]) == (12, 12)
    worst = [(case["id"], case["reason"]) for case in scorecard["worst_cases"]]
    assert worst == [("c5", "judge:judge0: Rude."), ("c0", 'exact: Expected "t0", got "wrong".')]


@pytest.mark.parametrize(
    ("subset", "tasks"),
    [
        ({"limit": 2}, ["t0", "t1"]),
        ({"tags": ["odd"], "limit": 2}, ["t1", "t3"]),
        ({"ids": ["c4", "c1"]}, ["t1", "t4"]),
        ({"ids": ["c4", "c1"], "tags": ["even"]}, ["t4"]),
    ],
)
def test_a_subset_runs_only_its_cases(run, server, subset, tasks):
    result = run(tagged(server, subset=subset))
    assert sorted(request.text for request in server.requests) == tasks
    assert (result.code, result.json["scorecard"]["cases"]) == (0, len(tasks))


@pytest.mark.parametrize(
    ("scorecard", "message"),
    [
        ({"subset": {"tags": ["od"]}}, 'subset.tags: suite@1 has no tag "od". Did you mean "odd"?'),
        ({"subset": {"ids": ["c9"]}}, 'subset.ids: suite@1 has no case "c9"'),
        ({"subset": {"ids": ["c0"], "tags": ["odd"]}}, "chooses no case"),
        ({"critical": ["c9"]}, 'critical: suite@1 has no case "c9"'),
        ({"harness": "agnet"}, 'scorecard.harness: there is no harness "agnet". Did you mean "agent"?'),
        ({"dataset": {"id": "suite", "version": 7}}, 'has no version "7"'),
    ],
)
def test_a_wrong_reference_is_refused_before_anything_runs(run, server, scorecard, message):
    result = run(tagged(server, **scorecard))
    assert (result.code, result.out, Run.objects.count(), Harness.objects.count()) == (2, "", 0, 0)
    assert message in result.err


def test_a_case_adds_its_own_graders_to_the_shared_ones(run, server):
    content = project(server.url, count=2)
    content["datasets"][0]["cases"][1]["graders"] = [{"id": "regex", "config": {"pattern": "^never$"}}]
    run(content)
    found = {trial.case.key: (trial.outcome, sorted(trial.scores)) for trial in Trial.objects.all()}
    assert found == {"c0": ("passed", ["exact"]), "c1": ("failed", ["exact", "regex"])}


def test_expected_answers_are_compared_exactly_when_nothing_else_scores(run, server):
    content = project(server.url)
    del content["datasets"][0]["graders"]
    server.script = "t1"
    assert run(content).json["scorecard"]["trials"]["passed"] == 1


def test_a_case_that_nothing_scores_is_refused_rather_than_passed(run, server):
    content = project(server.url)
    content["datasets"][0] = {"id": "suite", "cases": [{"id": "open", "task": "Say something."}]}
    result = run(content)
    assert (result.code, 'nothing would score the case "open"' in result.err) == (2, True)


def test_one_errored_trial_in_a_hundred_leaves_the_run_healthy_but_not_complete(run, server):
    server.script = lambda request: Raw(404) if request.text == "t7" else request.text
    result = run(project(server.url, count=100))
    assert (result.code, result.json["status"], Run.objects.get().healthy) == (3, "incomplete", True)


def test_graders_see_what_a_command_left_among_its_starting_files(run, server):
    content = project(server.url)
    content["harnesses"] = [{"id": "agent", "kind": "command", "command": "cp start.txt {{task}}"}]
    content["datasets"][0] = {
        "id": "suite",
        "cases": [{"task": name, "files": {"start.txt": "hello"}} for name in ("end.txt", "other.txt")],
        "graders": [{"id": "command", "config": {"command": "grep hello end.txt"}}],
    }
    assert run(content).json["scorecard"]["trials"] == {"planned": 2, "passed": 1, "failed": 1, "errored": 0}


def test_editing_a_python_agent_makes_the_next_version_without_another_apply(cli, server, tmp_path):
    content = project(server.url)
    content["harnesses"] = [{"id": "agent", "kind": "python", "function": "agent.py:answer"}]
    write(tmp_path, "def answer(task): return task", "agent.py")
    cli("apply", write(tmp_path, content))
    write(tmp_path, "def answer(task): return 't0'", "agent.py")
    scorecard = cli("runschedule", "nightly", "--json").json["scorecard"]
    assert (scorecard["harness"], scorecard["trials"]["passed"]) == ({"id": "agent", "version": "2"}, 1)


def test_a_run_that_ends_while_it_is_being_shown_has_no_pass_rate_yet(run, server):
    run(project(server.url))
    read_earlier = Run.objects.get()
    read_earlier.status = "running"
    assert results.show_all([read_earlier])[0]["scorecard"]["pass_rate"] is None
