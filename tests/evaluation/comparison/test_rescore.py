import re

from tests.projects import write
from tests.servers.mock import Raw, verdict


def test_rescore_is_the_way_out_of_a_changed_judge(nightly, cli):
    nightly.configure(judges=2)
    nightly.run()
    nightly.project["judges"][0]["rubric"] = "Stricter."
    stranded = nightly.run(10).json
    assert stranded["diff"]["verdict"] == "not_comparable"
    advice = re.search("`everdict (rescore .*)`", stranded["diff"]["reason"])[1]
    asked, judged = nightly.calls("/run"), nightly.calls("/completions")

    rescored = cli(*advice.split(), "--json")

    assert (rescored.code, rescored.json["scorecard"]["pass_rate"]) == (0, 1)
    assert (nightly.calls("/run") - asked, nightly.calls("/completions") - judged) == (0, 30)
    assert "Regression" in rescored.err
    assert cli("diff", rescored.json["id"], stranded["id"]).code == 1
    assert nightly.run(10).json["diff"]["baseline"] == [rescored.json["id"]]
    assert nightly.alerts == ["regression"]


def test_answers_scored_twice_count_once_in_the_baseline(nightly, cli):
    original = nightly.id()
    cli("rescore", original)
    assert len(nightly.run().json["diff"]["baseline"]) == 1


def test_a_corrected_answer_is_regraded_and_a_changed_task_left_out(nightly, cli, tmp_path):
    nightly.configure(4, trials=2)
    original = nightly.id(1)
    cases = nightly.project["datasets"][0]["cases"]
    cases[0]["expected"], cases[1]["task"] = "wrong", "t9"
    cli("apply", write(tmp_path, nightly.project))

    scorecard = cli("rescore", original, "--json").json["scorecard"]

    assert scorecard["dataset"]["version"] == "2"
    assert scorecard["trials"] == {"planned": 6, "passed": 6, "failed": 0, "errored": 0}


def test_an_agent_that_broke_or_was_unreachable_stays_so(nightly, cli):
    nightly.configure(3)
    nightly.server.script = lambda request: {"t0": Raw(400), "t1": Raw(503)}.get(request.text, request.text)

    rescored = cli("rescore", nightly.id(), "--json")

    assert rescored.code == 3
    assert rescored.json["scorecard"]["trials"] == {"planned": 3, "passed": 1, "failed": 1, "errored": 1}


def test_rescoring_an_incomplete_rescore_pays_only_for_what_is_left(nightly, cli):
    nightly.configure(3, judges=1)
    nightly.judge = lambda request: "No idea." if "t0" in request.text else verdict()
    incomplete = cli("rescore", nightly.id(), "--json").json
    nightly.judge, judged = lambda request: verdict(), nightly.calls("/completions")

    assert incomplete["status"] == "incomplete"
    assert cli("rescore", incomplete["id"]).code == 0
    assert nightly.calls("/completions") - judged == 1


def test_a_changed_grader_is_not_run_without_the_folder_that_it_may_read(nightly, cli, tmp_path):
    nightly.configure(2)
    nightly.project["harnesses"] = [{"id": "agent", "kind": "command", "command": "touch made"}]
    grader = {"id": "command", "config": {"command": "test -f made"}}
    nightly.project["datasets"][0]["graders"] = [grader]
    original = nightly.id()
    assert cli("rescore", original, "--json").json["scorecard"]["pass_rate"] == 1
    grader["config"]["command"] = "true"
    cli("apply", write(tmp_path, nightly.project))

    assert "--without-folders" in cli("rescore", original).out
    assert cli("rescore", original, "--without-folders", "--json").json["scorecard"]["pass_rate"] == 1
