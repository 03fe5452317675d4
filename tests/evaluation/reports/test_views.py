from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.projects import write
from tests.servers.mock import verdict


@pytest.fixture
def view(cli, tmp_path):
    def look(*options, **spec):
        applied = cli("apply", write(tmp_path, {"views": [{"id": "vw", **spec}]}, "views.json"))
        assert applied.code == 0, applied.err
        return cli("view", "vw", "--json", *options).json["rows"]

    return look


def values(rows):
    return {tuple(row["key"].values()): row["value"] for row in rows}


def test_a_view_groups_the_scorecards_that_its_filters_match(night, view):
    night(40, failing=range(20))
    night(9, failing=range(2))
    night(8, failing=range(4))
    night(1, failing=range(10), version="2")
    rows = view(filters={"dataset": ["suite"], "from": "-30d"}, dimensions=["harness_version"])
    assert values(rows) == pytest.approx({("agent@1",): 0.85, ("agent@2",): 0.5})
    assert [(row["scorecards"], row["passed"], row["failed"], row["blends"]) for row in rows] == [
        (2, 34, 6, []),
        (1, 10, 10, []),
    ]
    assert values(view(filters={"harness_version": 1, "schedule": "nightly"}, metric="count")) == {(): 3}
    assert values(view("--from", "-5d", "--metric", "failed", "--by", "trigger")) == {("manual",): 10}
    assert view(filters={"dataset": "other"}) == []


def test_days_weeks_and_months_are_those_of_the_views_zone(night, view):
    noon = timezone.now().replace(year=2024, month=3, day=31, hour=20)
    night((timezone.now() - noon) / timedelta(1))
    dimensions = ["day", "week", "month"]
    assert list(values(view(dimensions=dimensions))) == [("2024-03-31", "2024-03-25", "2024-03")]
    assert list(values(view(dimensions=dimensions, timezone="Asia/Seoul"))) == [
        ("2024-04-01", "2024-04-01", "2024-04")
    ]


def test_tags_and_judges_have_their_own_rates_and_judges_their_own_cost(night, view):
    night(1, failing=[0, 2, 4, 1], judges=2)
    assert values(view(dimensions=["tag"])) == pytest.approx({("even",): 0.7, ("odd",): 0.9})
    assert values(view(filters={"tag": ["odd"]})) == pytest.approx({("odd",): 0.9})
    assert values(view(dimensions=["judge"])) == {("judge0",): 1, ("judge1",): 1}
    by_judge = view(dimensions=["judge"], filters={"judge": "judge1"}, metric="cost")
    assert values(by_judge) == pytest.approx({("judge1",): 20 * (80 * 2 + 20 * 10) / 1e6})


def test_the_model_is_the_agents_and_never_a_judges(night, view):
    def ask_a_model(content):
        content["harnesses"] = [{"id": "agent", "version": "2", "kind": "model", "model": "gpt"}]

    night(2, judges=1, count=2)
    night(1, version="2", count=2, change=ask_a_model)
    assert list(values(view(dimensions=["model"]))) == [(None,), ("gpt",)]


def test_a_row_says_what_it_blends(night, view, cli):
    night(3)
    night(2, count=10, judges=1, failing=range(3))
    (row,) = view()
    assert row["value"] == pytest.approx(27 / 30)
    assert {"dataset versions", "judges"} <= set(row["blends"])
    assert "blends dataset versions, judges" in cli("view", "vw").out


def test_a_partial_scorecard_is_named_and_kept_out_of_the_rate(night, view, cli):
    night(3, failing=range(10))
    night(2, down=range(5), version="2")
    night(1, down=[0], count=50, version="3")
    rows = view(dimensions=["harness_version"])
    assert [(row["value"], row["partial"], row["left_out"]) for row in rows] == [
        (0.5, 0, 0),
        (None, 1, 1),
        (1, 1, 0),
    ]
    _, _, _, partial, nearly = cli("view", "vw").out.splitlines()
    assert "unmeasured" in partial
    assert "1 partial" in partial
    assert "a few trials unscored" in nearly


def test_calls_without_a_price_never_cost_nothing(night, view):
    night(1, count=2)
    assert values(view(metric="cost")) == {(): None}


def test_a_view_reads_no_trial(night, view, cli):
    night(1, count=2)
    view(dimensions=["tag", "day"])
    with CaptureQueriesContext(connection) as queries:
        assert cli("view", "vw", "--json").json["rows"]
    assert not [query for query in queries if "scorecards_trial" in query["sql"]]


def test_another_workspaces_scorecards_are_not_seen(night, cli, tmp_path):
    night(1, count=2)
    cli("apply", write(tmp_path, {"views": [{"id": "vw"}]}), "--workspace", "other")
    assert cli("view", "--json").json["rows"]
    assert cli("view", "vw", "--json", "--workspace", "other").json["rows"] == []


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"dimensions": ["harnes"]}, 'Did you mean "harness"?'),
        ({"filters": {"from": "last month"}}, "views[0].filters.from"),
        ({"timezone": "Seoul"}, "Asia/Seoul"),
        ({"dimensions": ["tag"], "metric": "cost"}, "not kept per tag"),
        ({"dimensions": ["judge"], "filters": {"tag": "a"}}, "one view for each"),
    ],
)
def test_a_view_that_cannot_run_is_refused(cli, tmp_path, spec, cause):
    result = cli("apply", write(tmp_path, {"views": [{"id": "vw", **spec}]}))
    assert result.code == 2
    assert cause in result.err


def test_adjustments_are_checked_like_the_view(view, cli):
    view(dimensions=["tag"])
    assert "not kept per tag" in cli("view", "vw", "--metric", "latency").err


def test_rescored_answers_count_once_on_their_own_day_and_every_scoring_is_paid_for(
    night, view, cli, server, tmp_path
):
    original = night(10, judges=1, count=4)["id"]
    server.script = lambda request: verdict("t0" not in request.text)
    cli(
        "apply",
        write(tmp_path, {"judges": [{"id": "strict", "model": "gpt", "rubric": "No zero."}]}, "b.json"),
    )
    assert cli("rescore", original, "--judge", "strict").code == 0
    (row,) = view(filters={"to": "-5d"}, dimensions=["schedule"])
    assert (row["key"], row["value"], row["scorecards"]) == ({"schedule": "nightly"}, 0.75, 1)
    assert row["usage"]["calls"] == 4 + 4 + 4
    assert values(view(dimensions=["judge"])) == {("judge0",): 1, ("strict",): 0.75}
    assert view(filters={"from": "-5d"}) == []
