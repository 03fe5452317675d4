from evaluation.comparison import baselines
from everdict.alerts.models import Event
from schedules import runs
from schedules.engine import attempts
from schedules.models import Run, Schedule
from tests.servers.mock import Raw, verdict


def test_good_good_bad_bad_good_alerts_once_each_way(nightly):
    nights = [nightly.run(wrong) for wrong in (0, 0, 10, 10, 0)]
    diffs = [night.json["diff"] for night in nights]

    assert [night.code for night in nights] == [0, 0, 1, 1, 0]
    assert diffs[0] is None
    assert diffs[2]["broke"] == diffs[4]["fixed"] == [f"c{number}" for number in range(10)]
    assert diffs[3]["baseline"] == [nights[1].json["id"], nights[0].json["id"]]
    assert nightly.alerts == ["regression", "recovered"]
    alert = Event.objects.get(kind="regression")
    assert "fell 33.3 points" in alert.message
    assert nights[2].json["id"] in alert.path


def test_a_new_harness_version_is_caught_on_its_first_night_and_named(nightly):
    nightly.run()
    nightly.project["harnesses"][0]["timeout"] = 20
    diff = nightly.run(10).json["diff"]

    assert diff["verdict"] == "regression"
    assert diff["changes"] == [{"kind": "harness", "id": "", "baseline": "agent@1", "candidate": "agent@2"}]


def test_a_judge_outage_is_incomplete_and_no_regression(nightly):
    nightly.configure(judges=1)
    nightly.run(10)
    nightly.judge_down()
    outage = nightly.run(10)

    assert (outage.code, outage.json["status"]) == (3, "incomplete")
    assert outage.json["diff"]["verdict"] == "inconclusive"
    assert nightly.alerts == []


def test_an_outage_is_no_recovery_and_a_retry_gets_a_new_verdict(nightly):
    nightly.configure(judges=1)
    nightly.run()
    nightly.run(10)
    nightly.judge_down()
    outage = nightly.run().json
    assert nightly.alerts == ["regression"]

    nightly.judge = lambda request: verdict()
    retried = nightly.run(0, "--retry-errors").json

    assert (retried["id"], len(retried["diff"]["fixed"])) == (outage["id"], 10)
    assert nightly.alerts == ["regression", "recovered"]


def test_an_old_run_that_is_retried_does_not_speak_for_the_schedule(nightly, operator):
    nightly.configure(judges=1)
    nightly.run()
    nightly.judge_down()
    old = nightly.id()
    nightly.judge = lambda request: verdict()
    nightly.run(10)

    attempts.attempt(runs.retry(operator, Run.objects.get(pk=old)).pk)

    assert Run.objects.get(pk=old).status == "succeeded"
    assert nightly.alerts == ["regression"]


def test_a_first_run_below_the_minimum_exits_with_1(nightly):
    nightly.configure(min_pass_rate=0.9)
    assert nightly.run(4).code == 1
    assert nightly.alerts == ["regression"]


def test_a_critical_case_alerts_alone(nightly):
    nightly.configure(critical=["c0"])
    nightly.run()
    assert nightly.run(1).json["diff"]["collapsed"] == ["c0"]
    assert nightly.alerts == ["regression"]


def stored_verdicts(cli):
    ids = Run.objects.order_by("created_at").values_list("pk", flat=True)[1:]
    return [cli("diff", run, "--json").json["verdict"] for run in ids]


def test_a_borderline_drop_alerts_once_its_rerun_confirms_it(nightly, cli):
    nightly.configure(confirm=True)
    nightly.run()
    result = nightly.run(8)

    assert (result.code, result.json["diff"]["rerun"]) == (1, str(Run.objects.get(trigger="confirm")))
    assert stored_verdicts(cli) == ["regression", "regression"]
    assert nightly.alerts == ["regression"]


def after_the_first_run(nightly, reply):
    limit = nightly.calls("/run") + 30
    nightly.server.script = lambda request: (nightly.reply if nightly.calls("/run") <= limit else reply)(
        request
    )


def test_a_drop_that_its_rerun_does_not_repeat_alerts_nobody(nightly, cli):
    nightly.configure(confirm=True)
    nightly.run()
    after_the_first_run(nightly, lambda request: request.text)

    assert nightly.run(8).code == 0
    assert stored_verdicts(cli) == ["inconclusive", "inconclusive"]
    assert len(baselines.current(Schedule.objects.get()).scorecards) == 3
    assert nightly.alerts == []


def test_a_rerun_that_breaks_down_cannot_hide_the_drop(nightly, cli):
    nightly.configure(confirm=True)
    nightly.run()
    after_the_first_run(nightly, lambda request: Raw(401))

    assert nightly.run(8).code == 1
    assert stored_verdicts(cli)[0] == "regression"
    assert nightly.alerts == ["regression"]


def test_a_rerun_that_never_starts_cannot_hide_the_drop(nightly, operator):
    nightly.configure(confirm=True)
    nightly.run()
    nightly.wrong = 8
    attempts.attempt(runs.fire(operator, Schedule.objects.get()).pk)
    assert nightly.alerts == []

    runs.cancel(operator, Run.objects.get(trigger="confirm"))

    assert nightly.alerts == ["regression"]
