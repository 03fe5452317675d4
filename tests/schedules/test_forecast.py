from datetime import UTC, datetime, timedelta

import pytest

from everdict.spend.models import Charge
from schedules import forecast
from schedules.models import Run, Schedule
from tests.projects import project, write

CALL = (80 * 2 + 20 * 10) / 1e6
NOW = datetime(2026, 4, 20, 12, tzinfo=UTC)


def dry_run(cli, path):
    return cli("runschedule", path, "--dry-run", "--json").json


def test_a_dry_run_prices_a_run_and_a_month_and_touches_nothing(cli, server, tmp_path):
    path = write(tmp_path, project(server.url, 10, judges=2, trials=3))
    quote = dry_run(cli, path)
    assert (quote["calls"], quote["per_month"]["runs"], quote["per_month"]["calls"]) == (90, 30, 2700)
    assert quote["per_month"]["usd"] == pytest.approx(30 * quote["usd"])
    assert quote["usd"] == pytest.approx(60 * (506 * 2 + 60 * 10) / 1e6)
    assert "guessed" in quote["basis"]
    assert 'no price for the agent "agent"' in quote["basis"]
    assert "30 runs in 30 days, 2,700 calls, about $" in cli("runschedule", path, "--dry-run").out
    assert (server.requests, Schedule.objects.count()) == ([], 0)


def test_after_a_run_its_tokens_are_scaled_and_priced_anew(cli, server, tmp_path):
    cli("runschedule", write(tmp_path, project(server.url, judges=1)))
    bigger = project(server.url, 5, judges=1, trials=2)
    bigger["models"][0]["price"] = {"input": 4, "output": 20}
    quote = dry_run(cli, write(tmp_path, bigger))
    assert quote["usd"] == pytest.approx(10 * 2 * CALL)
    assert quote["basis"].startswith("Tokens are as in its last run.")


def test_a_run_with_no_price_is_not_quoted_as_free(cli, server, tmp_path):
    quote = dry_run(cli, write(tmp_path, project(server.url, schedule={"cron": ""})))
    assert (quote["calls"], quote["usd"], quote["per_month"]) == (3, None, None)


@pytest.mark.parametrize(
    ("columns", "runs"),
    [
        ({}, 10),
        ({"end": NOW + timedelta(days=3)}, 3),
        ({"start": datetime(2026, 4, 29, 3, tzinfo=UTC)}, 2),
        ({"max_runs": 5, "runs_fired": 1}, 4),
        ({"cron": "", "rrule": "FREQ=WEEKLY", "anchor": NOW - timedelta(days=6)}, 2),
        ({"enabled": False, "next_fire_at": None}, 0),
    ],
)
def test_the_forecast_is_what_was_spent_and_the_fires_to_come(cli, operator, server, tmp_path, columns, runs):
    cli("runschedule", write(tmp_path, project(server.url, judges=1)))
    Charge.objects.update(at=NOW)
    Schedule.objects.update(**{"next_fire_at": NOW} | columns)
    standing = forecast.standing(operator.workspace, NOW)
    assert (standing.spent, standing.forecast) == pytest.approx((3 * CALL, (1 + runs) * 3 * CALL))


def test_the_forecast_follows_an_edit_and_counts_what_it_cannot_price(cli, operator, server, tmp_path):
    cli("runschedule", write(tmp_path, project(server.url, judges=1)))
    edited = project(server.url, judges=1, trials=10)
    edited["schedules"].append(project(server.url, schedule={"name": "free"})["schedules"][0])
    cli("apply", write(tmp_path, edited))
    Schedule.objects.update(next_fire_at=NOW)
    standing = forecast.standing(operator.workspace, NOW)
    assert [(each.id, each.usd) for each in standing.schedules] == [
        ("nightly", pytest.approx(10 * 30 * CALL)),
        ("free", None),
    ]
    assert standing.unpriced_schedules == 1


def test_max_usd_ends_a_run_that_can_then_be_continued_without_paying_twice(cli, server, tmp_path):
    path = write(tmp_path, project(server.url, 20, 1, {"max_usd": 12 * CALL}, concurrency=2))
    assert "would probably end each run early" in cli("runschedule", path, "--dry-run").out
    first = cli("runschedule", path, "--json").json
    assert (first["status"], "max_usd" in first["reason"]) == ("incomplete", True)
    assert 12 <= round(first["scorecard"]["usage"]["usd"] / CALL) <= 12 + 2
    second = cli("runschedule", path, "--json", "--retry-errors").json
    assert (second["id"], second["status"], len(server.requests)) == (first["id"], "succeeded", 40)
    assert Run.objects.get().usd == pytest.approx(20 * CALL)


def test_a_new_price_leaves_runs_comparable(cli, server, tmp_path):
    content = project(server.url, judges=1)
    cli("runschedule", write(tmp_path, content))
    content["models"][0]["price"] = {"input": 4, "output": 20}
    run = cli("runschedule", write(tmp_path, content), "--json").json
    assert run["scorecard"]["usage"]["usd"] == pytest.approx(6 * CALL)
    assert (run["diff"]["verdict"] != "not_comparable", run["diff"]["delta"]) == (True, 0)
