"""No trace is lost, and none is scored twice."""

import signal

import pytest

from evaluation.traces.models import Feed, Sighting
from schedules import runs
from schedules.engine import attempts
from schedules.models import Run
from tests.evaluation.traces.pulling import ago, counts, ids, judged, judged_trace, pulling, recent
from tests.projects import agreeable, write
from tests.servers.mock import Raw, verdict
from tests.servers.platforms.standin import Recorded
from tests.waiting import wait_for

SPENT = Raw(429, {"error": {"type": "insufficient_quota"}})
DOWN = [(503, {})] * 5
FIRE_THRICE = """
from everdict.workspaces.access import Actor, Role
from schedules import models, runs

schedule = models.Schedule.objects.get()
for _ in range(3):
    runs.fire(Actor(schedule.workspace, Role.OPERATOR), schedule)
"""


def test_a_trace_that_is_unfinished_or_late_is_scored_by_a_later_pull_once(run, store, server):
    content = pulling(store, server)
    slow = Recorded("slow", ago(hours=20), output="Answer <slow>", finished=False)
    store.add(*recent(2), slow)
    first = run(content)
    assert (first.json["status"], counts(first), first.json["pull"]["deferred"]) == (
        "succeeded",
        [2, 2, 0, 0],
        1,
    )
    assert run(content).json["status"] == "succeeded"
    store.add(
        Recorded("slow", slow.started, output=slow.output),
        Recorded("late", ago(hours=5), output="Answer <late>"),
    )
    assert counts(run(content)) == [2, 2, 0, 0]
    assert counts(run(content)) == [0, 0, 0, 0]
    assert judged(server) == ["late", "slow", "t0", "t1"]


def test_a_trace_that_never_finishes_is_scored_as_it_stands(run, mlflow):
    mlflow.add(Recorded("stuck", ago(hours=2), finished=False))
    assert list(run(pulling(mlflow, wait=3600)).json["scorecard"]["by_tag"]) == ["unfinished"]


def test_a_gap_between_pulls_is_made_up_unless_it_was_a_pause(run, cli, mlflow, tmp_path):
    content = pulling(mlflow)
    run(content)
    Feed.objects.update(watermark=ago(days=9))
    mlflow.add(Recorded("missed", ago(days=3)))
    assert counts(run(content))[0] == 1

    Feed.objects.update(watermark=ago(days=9))
    mlflow.add(Recorded("during the pause", ago(days=2)), Recorded("today", ago(hours=23)))
    for enabled in False, True:
        content["schedules"][0]["enabled"] = enabled
        assert cli("apply", write(tmp_path, content)).code == 0
    assert counts(run(content))[0] == 1
    assert Sighting.objects.filter(trace_id="today").exists()


@pytest.mark.parametrize("options", [[], ["--retry-errors"]], ids=["next pull", "retry"])
@pytest.mark.parametrize("answered", [2, 4], ids=["while listing", "while fetching"])
def test_a_source_that_goes_down_loses_nothing(run, mlflow, server, answered, options):
    mlflow.page_size = 3
    mlflow.add(*recent(7))
    mlflow.troubles = [None] * answered + DOWN
    broken = run(pulling(mlflow, server))
    assert (broken.code, broken.json["status"]) == (3, "incomplete")
    assert not Run.objects.get().healthy
    mended = run(pulling(mlflow, server), *options)
    assert (counts(mended), mended.json["id"] == broken.json["id"]) == ([7, 7, 0, 0], bool(options))
    assert judged(server) == ids(recent(7))


def test_listing_continues_from_its_last_page(run, mlflow):
    mlflow.page_size = 10
    mlflow.add(*recent(50))
    mlflow.troubles = [None] * 5 + DOWN
    run(pulling(mlflow))
    mlflow.requests.clear()
    assert counts(run(pulling(mlflow), "--retry-errors")) == [50, 50, 0, 0]
    assert sum(request.endswith("search") for request in mlflow.requests) == 2


def test_what_a_halted_run_left_goes_to_the_next_and_is_then_no_longer_its_own(run, operator, mlflow, server):
    mlflow.add(*recent(20))
    server.script = [verdict()] * 5 + [SPENT]
    halted = run(pulling(mlflow, server, concurrency=1))
    assert (halted.json["status"], counts(halted)) == ("incomplete", [20, 5, 0, 0])
    del server.requests[5:]
    server.script = agreeable
    assert counts(run(pulling(mlflow, server))) == [15, 15, 0, 0]
    attempts.attempt(
        runs.retry(operator, Run.objects.get(pk=halted.json["id"]), attended=True).pk, attending=True
    )
    again = Run.objects.get(pk=halted.json["id"])
    assert (again.status, again.planned, again.scorecard.summary["trials"]["planned"]) == ("succeeded", 5, 5)
    assert judged(server) == ids(recent(20))


def test_an_errored_trace_waits_for_a_retry_and_is_not_paid_for_every_night(run, operator, mlflow, server):
    mlflow.add(*recent(3))
    server.script = lambda request: "Hmm." if judged_trace(request) == "t1" else verdict()
    first = run(pulling(mlflow, server))
    assert (counts(first), counts(run(pulling(mlflow, server)))) == ([3, 2, 0, 1], [0, 0, 0, 0])
    server.script = agreeable
    attempts.attempt(
        runs.retry(operator, Run.objects.get(pk=first.json["id"]), attended=True).pk, attending=True
    )
    assert Run.objects.get(pk=first.json["id"]).status == "succeeded"
    assert judged(server) == ["t0", "t1", "t1", "t2"]


def test_what_was_not_sampled_is_forgotten_once_it_cannot_be_listed_again(run, mlflow):
    mlflow.add(*recent(20))
    content = pulling(mlflow, limit=2, late=60)
    run(content)
    assert Sighting.objects.count() == 2
    content["schedules"][0]["pull"]["late"] = 86400
    assert counts(run(content)) == [0, 0, 0, 0]


def test_a_killed_pull_resumes_and_writes_each_score_once(install, mlflow, server):
    mlflow.add(*recent(450))
    server.latency = 0.01
    file = write(install.folder, pulling(mlflow, server, write_back=True, concurrency=8))
    process = install.start("runschedule", file, "--json")
    wait_for(lambda: len(server.requests) > 250)
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    result = install.run("runschedule", file, "--json")
    assert (result.code, counts(result)) == (0, [450, 450, 0, 0])
    assert sorted(set(judged(server))) == ids(recent(450))
    assert len(server.requests) <= 450 + 8
    assert mlflow.scores == [(key, "judge0", True) for key in ids(recent(450))]


def test_pulls_that_overlap_share_the_traces(cluster, mlflow, server):
    mlflow.page_size = 20
    mlflow.add(*recent(300))
    assert cluster.run("apply", write(cluster.folder, pulling(mlflow, server))).code == 0
    cluster.worker(), cluster.worker()
    assert cluster.run("shell", "-c", FIRE_THRICE).code == 0
    wait_for(lambda: cluster.query("SELECT status FROM schedules_run") == [("succeeded",)] * 3, every=0.1)
    assert judged(server) == ids(recent(300))
