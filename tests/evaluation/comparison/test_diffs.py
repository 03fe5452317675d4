from xml.etree import ElementTree

from django.utils import timezone
from markdown_it import MarkdownIt

from evaluation.scorecards.models import Scorecard
from everdict.workspaces.access import Role
from tests.everdict.api.calling import Caller

HOSTILE = "a | b `` <img src=x> [link](http://127.0.0.1/) @name \x1b[2J\uffff\n# heading"


def test_a_diff_shows_outputs_side_by_side_and_exits_with_1(nightly, cli):
    nightly.configure(judges=1)
    good, bad = nightly.id(), nightly.id(10)

    down, up = cli("diff", good, bad, "--json"), cli("diff", bad, good)
    example = down.json["examples"][0]

    assert (down.code, up.code) == (1, 0)
    assert (example["id"], example["baseline"]["output"], example["candidate"]["output"]) == (
        "c0",
        "t0",
        "wrong",
    )
    assert (down.json["by_judge"]["judge0"]["delta"], down.json["usd_per_trial"]["delta"]) == (0, 0)
    assert "Improvement" in up.out
    assert "c0 (fixed): t0" in up.out


def test_a_schedules_name_gives_its_latest_verdict(nightly, cli):
    nightly.run()
    assert "no earlier run" in cli("diff", "nightly").out
    assert "First run" in cli("diff", "nightly", "--markdown").out
    nightly.run(10)
    assert cli("diff", "nightly").code == 1
    assert cli("diff", "nightlie").code == 2


def test_dropped_outputs_are_not_shown_as_empty(nightly, cli):
    good, bad = nightly.id(), nightly.id(10)
    Scorecard.objects.filter(run=good).update(dropped_at=timezone.now())

    assert "dropped by retention" in cli("diff", good, bad).out
    assert "dropped by retention" in cli("export", good, "--format", "csv").out
    assert "retention" in cli("rescore", good).err


def test_dropped_outputs_are_not_judged_as_empty(nightly):
    nightly.configure(3, judges=1)
    nightly.judge_down()
    nightly.run()
    Scorecard.objects.update(dropped_at=timezone.now())

    assert "retention" in nightly.run(0, "--retry-errors").err


def test_what_an_agent_says_stays_text_in_markdown_and_junit(nightly, cli, tmp_path):
    nightly.project["datasets"][0]["cases"][0]["id"] = "<b>|*c0*"
    nightly.project["schedules"][0]["scorecard"]["critical"] = ["<b>|*c0*"]
    nightly.run()
    nightly.server.script = lambda request: HOSTILE if int(request.text[1:]) < 10 else request.text
    nightly.run(0, "--junit", tmp_path / "junit.xml")

    page = MarkdownIt("commonmark").enable("table").render(cli("diff", "nightly", "--markdown").out)
    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()

    assert "<code>a | b `` &lt;img" in page
    assert not any(tag in page for tag in ("<img", "<a ", "<h1", "<b>", "<em>"))
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("31", "11", "0")
    assert "It broke" in suite.find("testcase[@name='c1']/failure").get("message")


def test_junit_reports_what_was_not_scored_as_errors(nightly, tmp_path):
    nightly.configure(3, judges=1)
    nightly.judge_down()
    nightly.run(1, "--junit", tmp_path / "junit.xml")

    suite = ElementTree.parse(tmp_path / "junit.xml").getroot()

    assert [case[0].tag for case in suite] == ["error", "failure", "error", "error"]


def test_the_api_diffs_exports_and_changes_baselines_within_one_workspace(nightly):
    good, bad = nightly.id(), nightly.id(10)
    viewer, member, stranger = Caller(role=Role.VIEWER), Caller(role=Role.MEMBER), Caller(workspace="other")
    path = f"/scorecards/diff?baseline={good}&candidate={bad}"

    assert [case["id"] for case in viewer.get(f"{path}&examples=2&offset=3").json()["examples"]] == [
        "c3",
        "c4",
    ]
    assert viewer.get(f"/scorecards/diff?candidate={good}").status_code == 404
    assert b"Regression" in viewer.get(f"/scorecards/diff.md?candidate={bad}").content
    assert viewer.get(f"/scorecards/{bad}/export.jsonl").getvalue().count(b"\n") == 30
    assert stranger.get(path).status_code == stranger.get(f"/scorecards/{bad}/export.csv").status_code == 404
    assert viewer.post("/schedules/nightly/baseline/accept", {}).status_code == 403
    assert member.post("/schedules/nightly/baseline/accept", {}).json()["scorecards"] == [bad]
    assert member.put("/schedules/nightly/baseline", {"scorecard": good}).json()["pinned"]
    first, again = (member.post(f"/scorecards/{good}/rescore", {}) for _ in range(2))
    assert (first.status_code, first.json()["id"]) == (202, again.json()["id"])
