import pytest

from evaluation.catalog.datasets import DATASETS
from everdict.workspaces.access import Role
from tests.evaluation.traces.pulling import ago, failing, pulling, recent
from tests.everdict.api.calling import Caller
from tests.projects import write
from tests.servers.platforms.standin import SCOPE, Recorded


def tasks(operator, name="incidents"):
    return [row.case.task for row in DATASETS.get(operator.workspace, name).cases.order_by("pk")]


def test_a_probe_names_the_scopes_or_the_problem(cli, mlflow, tmp_path):
    cli("apply", write(tmp_path, pulling(mlflow)))
    assert cli("traces", "probe", "prod", "--json").json == {
        "ok": True,
        "scopes": ["Default", SCOPE],
        "problem": None,
    }
    mlflow.authorization = "Bearer another"
    refused = cli("traces", "probe", "prod")
    assert (refused.code, "key is missing" in refused.out) == (3, True)


def test_failing_traces_become_the_next_version_of_a_dataset(run, cli, operator, mlflow, server):
    mlflow.add(*recent(3))
    server.script = failing("t1", "n0", "n1")
    first = run(pulling(mlflow, server)).json["id"]
    assert cli("traces", "promote", first, "incidents").out.startswith("incidents@1: 1 added")
    assert cli("traces", "promote", first, "incidents").out.startswith("incidents@1: 0 added")
    mlflow.add(*recent(2, "n"), Recorded("again", ago(hours=1), "Task t1", error="KeyError"))
    second = run(pulling(mlflow, server)).json["id"]
    assert cli("traces", "promote", second, "incidents").out.startswith("incidents@2: 2 added, 1 skipped")
    assert sorted(tasks(operator)) == ["Task n0", "Task n1", "Task t1"]
    cli("traces", "promote", second, "one", "--trace", "n1")
    assert tasks(operator, "one") == ["Task n1"]
    assert "not a failing trace" in cli("traces", "promote", first, "one", "--trace", "t0").err


def test_promoted_cases_can_be_put_to_an_agent(run, cli, mlflow, server):
    mlflow.add(*recent(2, error="KeyError"))
    content = pulling(mlflow, server)
    cli("traces", "promote", run(content).json["id"], "incidents")
    content["harnesses"] = [{"id": "agent", "kind": "http", "url": f"{server.url}/run"}]
    scorecard = {"dataset": "incidents", "harness": "agent", "judges": ["judge0"]}
    content["schedules"] = [{"name": "replay", "scorecard": scorecard}]
    assert run(content).json["scorecard"]["trials"]["passed"] == 2


def test_a_pull_is_scheduled_through_the_api_once_its_source_exists(cli, mlflow):
    mlflow.add(*recent(2, tags={"everdict.case_id": "refund"}))
    pull = {"source": "mlflow-prod", "correlate": "tag", "scope": "checkout-agent"}
    caller, schedule = Caller(), {"name": "score last night's prod traces", "cron": "0 4 * * *", "pull": pull}
    assert caller.post("/schedules", schedule).status_code == 400
    caller.define({"sources": [mlflow.source(id="mlflow-prod")], "schedules": [schedule]})
    assert cli("runschedule", schedule["name"], "--json").json["scorecard"]["cases"] == 1
    assert caller.delete("/sources/mlflow-prod").status_code == 409


def test_the_api_probes_and_promotes(run, mlflow):
    mlflow.add(*recent(1, error="KeyError"))
    pulled, caller = run(pulling(mlflow)).json["id"], Caller(role=Role.MEMBER)
    assert caller.post("/sources/prod/probe").json()["ok"]
    promoted = caller.post(f"/runs/{pulled}/promote", {"dataset": "incidents"})
    assert (promoted.status_code, promoted.json()["dataset"]) == (201, {"id": "incidents", "version": "1"})
    assert Caller(workspace="other").post(f"/runs/{pulled}/promote", {"dataset": "x"}).status_code == 404


@pytest.mark.parametrize(
    "source",
    [
        {"kind": "otlp", "path": "a.json"},
        {"kind": "mlflow", "endpoint": "http://127.0.0.1:9", "api_key_env": "KEY"},
    ],
)
def test_only_the_operator_may_register_a_source_that_reads_the_host(db, source):
    assert Caller().post("/sources", {"id": "prod", **source}).status_code == 403
