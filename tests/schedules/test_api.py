import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from schedules import presence
from schedules.engine import attempts
from schedules.models import Run
from tests.everdict.api.calling import Caller
from tests.projects import project


@pytest.fixture
def api(transactional_db, server):
    caller = Caller()
    caller.define(project(server.url))
    return caller


def test_a_schedule_is_paused_changed_resumed_and_deleted(api):
    paused = api.patch("/schedules/nightly", {"enabled": False}).json()
    assert (paused["enabled"], paused["next_fire_at"]) == (False, None)
    assert api.get("/schedules?enabled=true").json()["results"] == []
    changed = api.patch("/schedules/nightly", {"enabled": True, "cron": "5 4 * * *"}).json()
    assert changed["next_fire_at"].endswith("T04:05:00Z")
    assert api.get("/schedules").json()["results"] == [changed]
    assert [api.delete("/schedules/nightly").status_code for _ in range(2)] == [204, 404]


def test_posting_again_is_harmless_and_never_overwrites(api, server):
    [schedule] = project(server.url)["schedules"]
    assert api.post("/schedules", schedule).status_code == 200
    assert api.post("/schedules", schedule | {"cron": "* * * * *"}).status_code == 409
    assert api.get("/schedules/nightly").json()["cron"] == schedule["cron"]


def test_a_wrong_reference_is_refused_on_creation(api):
    reply = api.post("/schedules", {"name": "x", "scorecard": {"dataset": "suit", "harness": "agent"}})
    assert 'Did you mean "suite"' in reply.json()["fields"]["scorecard.dataset"]


def test_a_preview_gives_the_instants(api):
    timing = {
        "cron": "30 2 * * *",
        "timezone": "America/New_York",
        "after": "2027-03-13T12:00:00",
        "count": 2,
    }
    fires = api.post("/schedules/preview", timing).json()["fires"]
    assert fires == ["2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"]
    assert list(api.post("/schedules/preview", {"cron": "0 0 30 2 *"}).json()["fields"]) == ["cron"]


def test_a_repeated_idempotency_key_starts_one_run(api):
    replies = [api.post("/schedules/nightly/fire", headers={"Idempotency-Key": key}) for key in "aab"]
    first, again, other = (reply.json()["id"] for reply in replies)
    assert {reply.status_code for reply in replies} == {202}
    assert first == again != other
    assert [run["id"] for run in api.get("/schedules/nightly/runs").json()["results"]] == [other, first]


def test_a_run_is_canceled_and_continued(api):
    run = api.post("/schedules/nightly/fire").json()["id"]
    assert api.post(f"/runs/{run}/retry").status_code == 409
    assert api.post(f"/runs/{run}/cancel").json()["status"] == "canceled"
    assert api.post(f"/runs/{run}/retry").json()["status"] == "queued"
    attempts.attempt(run)
    assert api.get(f"/runs/{run}").json()["scorecard"]["pass_rate"] == 1
    assert len(api.get("/runs?status=failed&status=succeeded").json()["results"]) == 1
    assert api.get("/runs?status=queued").json()["results"] == []


def test_runs_created_at_one_instant_are_each_listed_once(api):
    runs = {api.post("/schedules/nightly/fire").json()["id"] for _ in range(3)}
    Run.objects.update(created_at=Run.objects.first().created_at)
    first = api.get("/runs?limit=2").json()
    listed = first["results"] + api.get(first["next"]).json()["results"]
    assert sorted(run["id"] for run in listed) == sorted(runs)


def test_health_fails_without_a_clock(db):
    assert Client().get("/health").json()["code"] == "clock_stalled"
    presence.report(presence.Part.CLOCK, "clock")
    assert Client().get("/health").status_code == 200


def test_the_queue_and_the_metrics_show_work_that_has_no_worker(api):
    api.post("/schedules/nightly/fire")
    [lane] = api.get("/queue").json()["lanes"]
    assert (lane["name"], lane["workers"], len(lane["queued"]), len(lane["upcoming"])) == ("default", 0, 1, 1)
    families = text_string_to_metric_families(api.get("/metrics").text)
    values = {family.name.removeprefix("everdict_"): family.samples[0].value for family in families}
    assert (
        values.items() >= {"clock_alive": 0, "lane_workers": 0, "lane_queued": 1, "runs_last_day": 1}.items()
    )
