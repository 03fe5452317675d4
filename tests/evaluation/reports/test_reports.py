import math
from datetime import timedelta
from statistics import NormalDist

import pytest
from django.utils import timezone

from evaluation.scorecards.models import Trial
from everdict.spend.models import Charge
from schedules.models import Run
from tests.evaluation.traces.pulling import pulling, recent
from tests.projects import write
from tests.servers.mock import Mock, Raw, Say
from tests.servers.platforms.otlp import OtlpFile


def weekly(view=None, **payload):
    return {
        "project": "reports",
        "views": [{"id": "vw_week", "filters": {"from": "-7d"}, **(view or {})}],
        "schedules": [
            {"name": "weekly", "report": {"view": "vw_week", "compare": "previous-period", **payload}}
        ],
    }


def narrated(url, **payload):
    model = {"id": "writer", "model": "m", "base_url": f"{url}/v1", "price": {"input": 2, "output": 10}}
    return weekly(model="writer", **payload) | {"models": [model]}


@pytest.fixture
def report(run, cli):
    def write_one(view=None, **payload):
        result = run(weekly(view, **payload))
        assert result.code == 0, result
        return cli("report", "show", result.json["report"]["id"], "--json").json

    return write_one


def verdicts(report):
    return [(each["subject"], each["against"], each["verdict"]) for each in report["figures"]["movements"]]


def test_the_figures_match_a_computation_from_the_trials(night, report):
    before = [night(12, failing=range(4), count=40), night(9, failing=range(2, 8), count=40)]
    now = [night(5, failing=range(14), count=40), night(2, failing=range(3, 21), count=40, version="2")]

    def passes(runs):
        trials = Trial.objects.filter(scorecard__run__in=[run["id"] for run in runs], outcome="passed")
        return [trials.filter(case__key=f"c{number}").count() for number in range(40)]

    was, became = passes(before), passes(now)
    delta = (sum(became) - sum(was)) / 80
    # Each case is a 2 by 2 table of four trials, whose hypergeometric variances add up.
    variance = sum(2 * 2 * (a + b) * (4 - a - b) / (4 * 4 * 3) for a, b in zip(was, became, strict=True))
    margin = (0.5 + NormalDist().inv_cdf(0.975) * math.sqrt(variance)) / 40

    written = report()
    figures = written["figures"]
    (movement,) = figures["movements"]
    assert figures["previous"]["rows"][0]["value"] == pytest.approx(sum(was) / 80)
    assert figures["current"]["rows"][0]["value"] == pytest.approx(sum(became) / 80)
    assert movement["shift"]["delta"] == pytest.approx(delta)
    assert movement["shift"]["interval"][1] == pytest.approx(delta + margin)
    assert (movement["verdict"], movement["scorecards"]) == ("real_drop", [2, 2])
    assert f"| {sum(was) / 80:.1%} | {sum(became) / 80:.1%} | {100 * delta:+.1f} (" in written["markdown"]
    assert "The harness went from agent@1 to agent@2." in written["markdown"]
    assert "<svg" in written["html"]
    assert "<table>" in written["html"]


def test_real_movements_come_first_even_when_noise_is_larger(night, report):
    def tiny(content):
        content["datasets"][0]["id"] = content["schedules"][0]["scorecard"]["dataset"] = "tiny"

    night(10, count=2, change=tiny)
    night(9, count=60)
    night(3, count=2, failing=[0], change=tiny)
    night(2, count=60, failing=range(12))
    written = report()
    assert verdicts(written) == [
        ("agent on suite", "the previous period", "real_drop"),
        ("agent on tiny", "the previous period", "noise"),
    ]
    assert written["headline"].startswith("1 real movement: agent on suite fell 20.0 points")
    assert "Noise (can miss" in written["markdown"]


def test_a_new_version_is_held_against_the_one_it_replaced(night, report):
    night(3, failing=range(12))
    night(2, version="2")
    assert verdicts(report({"dimensions": ["harness_version", "day"]})) == [
        ("agent@2 on suite", "agent@1", "real_rise"),
        ("agent@1 on suite", "", "nothing_earlier"),
    ]


def test_without_compare_a_line_is_held_against_its_own_start_and_tags_move_apart(night, report):
    night(10, failing=range(20))
    night(3)
    night(2, failing=range(0, 20, 2))
    written = report({"dimensions": ["tag"]}, compare=None)
    assert written["figures"]["previous"] is None
    assert verdicts(written) == [
        ("agent on suite, tag even", "its earlier half", "real_drop"),
        ("agent on suite, tag odd", "its earlier half", "noise"),
    ]


def test_other_scoring_is_not_called_a_movement_until_the_earlier_answers_are_rescored(night, report, cli):
    earlier = night(10)
    night(2, failing=range(15), judges=1)
    written = report()
    assert verdicts(written) == [("agent on suite", "the previous period", "not_comparable")]
    assert "everdict rescore" in written["markdown"]
    cli("rescore", earlier["id"])
    assert verdicts(report()) == [("agent on suite", "the previous period", "real_drop")]


def test_new_hard_cases_and_a_quick_try_move_nothing(night, report):
    night(10)
    night(3, count=30, failing=range(20, 30))
    night(2, count=30, subset={"limit": 2})
    written = report()
    assert written["figures"]["movements"][0]["shift"]["delta"] == 0
    assert "Compared on 20 shared cases; left out: 10 new." in written["markdown"]


def test_nights_of_traces_that_share_no_case_are_compared_as_samples(run, report, tmp_path):
    store = OtlpFile(tmp_path / "traces.json")
    for days, prefix, broken in ((10, "a", 2), (4, "b", None), (2, "c", 20)):
        if broken:
            store.add(*recent(40 - broken, prefix), *recent(broken, f"{prefix}!", error="KeyError"))
        pulled = run(pulling(store)).json["id"]
        Run.objects.filter(pk=pulled).update(scheduled_for=timezone.now() - timedelta(days))
    written = report({"filters": {"from": "-7d", "source": "prod"}})
    (movement,), (row,) = written["figures"]["movements"], written["figures"]["current"]["rows"]
    assert (movement["subject"].partition("/")[0], movement["verdict"]) == ("prod", "real_drop")
    assert movement["shift"]["delta"] == pytest.approx(0.5 - 0.95)
    assert (row["scorecards"], row["value"], row["partial"]) == (2, 0.5, 0)


def test_a_period_of_partial_scorecards_says_so(night, report):
    night(10)
    night(2, down=range(10), failing=range(20))
    written = report()
    assert verdicts(written) == [("agent on suite", "the previous period", "nothing_now")]
    assert written["headline"] == "No pass rate could be compared. Partial scorecards are left out."


def test_another_metric_is_compared_as_measured(night, report):
    night(10, judges=1, count=2)
    night(3, judges=1, count=2)
    night(2, judges=1, count=2)
    markdown = report({"metric": "cost", "filters": {}})["markdown"]
    assert "| all | at least $0.0007 | at least $0.0014 | +100.0% |" in markdown


def test_without_a_model_the_report_is_complete_and_says_what_it_skipped(report):
    markdown = report(instructions="Write it as a poem.")["markdown"]
    assert "no scorecard in this period" in markdown
    assert "The instructions were not applied" in markdown
    assert not Charge.objects.exists()


def test_a_narrative_is_steered_charged_and_checked_against_the_figures(night, run):
    night(10)
    night(2, failing=range(10))
    with Mock("It fell to 50%, and will reach 12.5% soon.") as model:
        result = run(narrated(model.url, instructions="Write for the board.")).json
    (request,) = model.requests
    assert "Write for the board." in request.text
    assert "| 100.0% | 50.0% |" in request.text
    assert "> It fell to 50%" in result["report"]["markdown"]
    assert "the model's own, not computed: 12.5." in result["report"]["markdown"]
    (charge,) = Charge.objects.filter(run_id=result["id"])
    assert (charge.purpose, charge.usd) == ("report", pytest.approx((80 * 2 + 20 * 10) / 1e6))


@pytest.mark.parametrize("failure", [Raw(503), Raw(401), Say("", stop="refused")])
def test_a_failed_narrative_costs_no_figures_and_can_be_retried(night, run, failure):
    night(2, count=2)
    with Mock(failure) as model:
        first = run(narrated(model.url)).json
        model.script = "All is well."
        second = run(narrated(model.url), "--retry-errors").json
    assert first["status"] == "incomplete"
    assert "gave no narrative" in first["report"]["markdown"]
    assert "| 100.0% |" in first["report"]["markdown"]
    assert (second["id"], second["status"]) == (first["id"], "succeeded")
    assert "> All is well." in second["report"]["markdown"]


def test_what_users_and_models_write_stays_text(night, run, cli):
    nasty = "<script>x</script> ![i](http://a.invalid/i.png) | **b** ```"

    def tag(content):
        content["datasets"][0]["cases"][0]["tags"] = [nasty]

    night(2, count=2, change=tag)
    with Mock(f"# Heading\n{nasty}\n```\n~~~\n<img src=x>") as model:
        content = narrated(model.url)
        content["views"][0] |= {"title": nasty, "dimensions": ["tag"]}
        written = run(content).json["report"]
    html = cli("report", "show", written["id"], "--html").out
    assert not [tag for tag in ("<script", "<img", "<a ", "<strong>b", "<pre") if tag in html]
    assert (html.count("<h1>"), html.count("<svg")) == (1, 1)
    assert "<td>&lt;script&gt;x&lt;/script&gt; ![i](http://a.invalid/i.png) | **b** ```</td>" in html


def test_a_report_needs_its_view(cli, tmp_path):
    content = weekly()
    content["schedules"][0]["report"]["view"] = "vw_weak"
    assert (
        'schedules[0].report.view: there is no view "vw_weak"' in cli("apply", write(tmp_path, content)).err
    )
