from everdict.alerts.outbox import Kind, emit
from everdict.workspaces.access import open_workspace
from tests.servers.mock import Raw


def test_a_regression_arrives_with_its_evidence_and_events_that_wait_share_a_run(stage):
    stage.write(body="Find the cause.", on="regression")
    emit(stage.operator.workspace, Kind.BUDGET, "Another kind.")
    emit(open_workspace("other"), Kind.REGRESSION, "Another workspace.")
    assert (stage.shown().status, stage.statuses()) == ("waiting", [])
    for case in ("c1", "c2"):
        emit(stage.operator.workspace, Kind.REGRESSION, "nightly got worse", {"broke": [case]})
    assert len(stage.work()) == 1
    request = stage.server.requests[0].text
    assert request.startswith("Find the cause.")
    assert '"broke":["c1"]' in request
    assert '"broke":["c2"]' in request


def test_chores_cannot_set_each_other_off_in_a_circle(stage):
    stage.write("a", on="run_failed, run_recovered")
    stage.write("b", on="run_failed, run_recovered")
    # Each failure and each recovery is an event, and this model alternates between the two.
    stage.server.script = lambda request: Raw(400) if len(stage.server.requests) % 4 in (1, 2) else "Done."
    emit(stage.operator.workspace, Kind.RUN_FAILED, "Something else failed.")
    assert len(stage.work()) == 2


def test_a_chore_that_fails_does_not_run_for_its_own_failure(stage):
    stage.write(on="run_failed")
    stage.server.script = Raw(400)
    emit(stage.operator.workspace, Kind.RUN_FAILED, "Something else failed.")
    assert [run.status for run in stage.work()] == ["failed"]
