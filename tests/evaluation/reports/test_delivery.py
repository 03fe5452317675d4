"""Reports through the API, through alerts, and across a crash."""

from everdict.workspaces.access import Role
from schedules.engine import attempts
from tests.evaluation.reports.test_reports import narrated, weekly
from tests.everdict.api.calling import Caller
from tests.projects import write
from tests.servers.mock import Mock
from tests.waiting import wait_for


def test_a_view_and_a_monday_report_work_through_the_api(night):
    night(40)
    night(2, failing=range(10), version="2")
    caller = Caller(role=Role.MEMBER)
    view = {"id": "vw_retrieval30", "filters": {"dataset": ["suite"], "from": "-30d"}, "metric": "pass_rate"}
    caller.define({"views": [view | {"dimensions": ["harness_version"]}]})
    report = {"view": "vw_retrieval30", "compare": "previous-period"}
    made = caller.post(
        "/schedules", {"name": "monday retrieval report", "cron": "0 9 * * 1", "report": report}
    )
    run = caller.post(f"/schedules/{made.json()['id']}/fire").json()["id"]
    assert caller.get("/reports").json()["results"] == []
    attempts.attempt(run)

    viewer = Caller(role=Role.VIEWER)
    written = viewer.get(f"/runs/{run}").json()["report"]
    assert "agent@2 on suite fell 50.0 points against agent@1" in written["markdown"]
    assert [each["id"] for each in viewer.get("/reports?view=vw_retrieval30").json()["results"]] == [run]
    assert viewer.get(f"/reports/{run}/markdown").text == written["markdown"]
    assert viewer.get(f"/reports/{run}").json()["html"] in viewer.get(f"/reports/{run}/html").text
    live = viewer.get("/views/vw_retrieval30/results?from=-60d&dimensions=harness&metric=failed").json()
    assert [(row["key"], row["value"]) for row in live["rows"]] == [({"harness": "agent"}, 10)]
    assert viewer.get("/views/vw_retrieval30/results?from=soon").status_code == 400
    stranger = Caller("other")
    assert stranger.get(f"/reports/{run}/html").status_code == 404
    assert stranger.get("/views/vw_retrieval30/results").status_code == 404


def test_a_report_reaches_an_alert_once(night, run):
    night(10)
    night(2, failing=range(10))
    with Mock("") as receiver:
        result = run(weekly() | {"alerts": [{"id": "team", "url": receiver.url, "kinds": ["report"]}]}).json
    (hook,) = receiver.requests
    assert "agent on suite fell 50.0 points" in hook.json["message"]
    assert hook.json["data"]["report"] == result["report"]


def test_a_narrative_that_was_paid_for_survives_a_crash_before_the_end(run, monkeypatch):
    def crash(lease):
        raise KeyboardInterrupt

    with Mock("Quiet week.") as model:
        with monkeypatch.context() as patch:
            patch.setattr(attempts, "_left_to_finish", crash)
            assert run(narrated(model.url)).code == 130
        assert "> Quiet week." in run(narrated(model.url)).json["report"]["markdown"]
    assert len(model.requests) == 1


def test_a_run_killed_during_the_narrative_resumes_as_one_report(install, tmp_path):
    with Mock("Quiet week.", latency=60) as model:
        file = write(tmp_path, narrated(model.url))
        first = install.start("runschedule", file)
        wait_for(lambda: model.requests)
        first.kill()
        first.wait()
        model.latency = 0
        assert "> Quiet week." in install.run("runschedule", file).out
    for table in ("schedules_run", "reports_report", "spend_charge", "alerts_event"):
        assert install.query(f"SELECT count(*) FROM {table}") == [(1,)]
