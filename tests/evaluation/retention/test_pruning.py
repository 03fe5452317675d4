from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.comparison.rescore import request
from evaluation.comparison.rescore.spec import RescoreRequest
from evaluation.retention import pruning, tasks
from evaluation.retention.models import Dropping
from evaluation.scorecards.models import Scorecard, Trial
from schedules import duties
from schedules.engine import shutdown
from schedules.models import Run
from schedules.section import SCHEDULES
from tests.everdict.api.calling import Caller
from tests.projects import agreeable, project
from tests.servers.mock import Raw


@pytest.fixture
def history(run, server):
    """Two runs of 100 days ago. The second is of a new version, so it alone is the baseline."""
    content = project(server.url)
    ids = [run(content).json["id"]]
    content["harnesses"][0]["timeout"] = 10
    ids.append(run(content).json["id"])
    Run.objects.update(finished_at=timezone.now() - timedelta(100))
    return ids


def outputs(run_id):
    return set(Trial.objects.filter(scorecard__run=run_id).values_list("output", flat=True))


def test_old_outputs_go_while_scores_and_baselines_stay(history, cli):
    old, baseline = history

    def figures():
        rows = cli("view", "--json").json["rows"]
        return rows, cli("diff", old, baseline, "--json").json["delta"], list(Trial.objects.values("scores"))

    before = figures()
    assert cli("prune", "--older-than", 101, "--json").json["scorecards"] == 0
    assert cli("prune", "--older-than", 90, "--dry-run", "--json").json["scorecards"] == 1
    assert outputs(old) == {"t0", "t1", "t2"}
    assert cli("prune", "--older-than", 90).out == "Dropped the outputs of 1 scorecard.\n"
    assert (outputs(old), outputs(baseline)) == ({""}, {"t0", "t1", "t2"})
    assert figures() == before


def test_a_dropped_output_is_never_shown_or_scored_as_an_empty_one(history, cli):
    old, _ = history
    cli("prune", "--older-than", 90)
    trial = Caller().get(f"/scorecards/{old}/trials").json()["results"][0]
    assert (trial["output"], trial["outcome"], bool(trial["dropped_at"])) == (None, "passed", True)
    assert Caller().get(f"/scorecards/{old}").json()["outputs_dropped_at"]
    assert "dropped" in cli("export", old, "--format", "csv").out
    assert "retention has dropped" in cli("rescore", old).err


def test_errors_are_not_retried_on_dropped_outputs(run, server, cli):
    server.script = lambda request: agreeable(request) if request.path == "/run" else Raw(503)
    unjudged = run(project(server.url, judges=1)).json["id"]
    server.script = agreeable
    run(project(server.url, judges=1))
    cli("prune", "--older-than", 0)
    assert "retention" in Caller().post(f"/runs/{unjudged}/retry").json()["message"]


def test_a_pinned_baseline_and_a_scorecard_being_rescored_are_spared(history, cli, operator):
    old, _ = history
    assert cli("baseline", "pin", "nightly", old).code == 0
    assert pruning.drop(operator.workspace, 90) == 0
    cli("baseline", "unpin", "nightly")
    assert pruning.expired(operator.workspace, 90).count() == 1
    request.start(operator, Scorecard.objects.get(run=old), RescoreRequest(), attended=True)
    assert pruning.drop(operator.workspace, 90) == 0


def test_a_pin_is_spared_before_its_schedule_has_ever_run(history, cli, operator):
    old, _ = history
    SCHEDULES.save(operator, {"name": "new", "scorecard": {"dataset": "suite", "harness": "agent"}})
    assert cli("baseline", "pin", "new", old).code == 0
    assert pruning.drop(operator.workspace, 90) == 0


def test_an_interrupted_drop_is_finished_by_the_next(history, operator, monkeypatch):
    old, _ = history
    with monkeypatch.context() as stopping:
        stopping.setattr(shutdown, "deadline", 0)
        pruning.drop(operator.workspace, 90)
    assert Scorecard.objects.get(run=old).dropped_at
    assert "t0" in outputs(old)
    pruning.drop(operator.workspace, 90)
    assert (outputs(old), Dropping.objects.count()) == ({""}, 0)


def test_the_service_drops_nothing_unless_it_is_asked_to(history, settings):
    old, _ = history
    tasks.prune()
    assert "t0" in outputs(old)
    assert tasks.prune.name not in duties.HOUSEKEEPING
    settings.RETENTION_DAYS = 90
    tasks.prune()
    assert outputs(old) == {""}
