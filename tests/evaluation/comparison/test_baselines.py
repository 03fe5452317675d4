from evaluation.comparison import baselines
from evaluation.scorecards.models import Scorecard


def test_an_accepted_regression_is_the_new_normal_and_a_further_one_alerts(nightly, cli):
    nightly.run()
    bad = nightly.id(10)
    assert "A regression is open" in cli("baseline", "show", "nightly").out

    accepted = cli("baseline", "accept", "nightly", "--json").json

    assert (accepted["scorecards"], accepted["flag"]) == ([bad], None)
    assert [nightly.run(wrong).code for wrong in (10, 20)] == [0, 1]
    assert nightly.alerts == ["regression", "regression"]


def test_a_pinned_baseline_holds_until_it_is_unpinned(nightly, cli, operator):
    low, high = nightly.id(10), nightly.id()
    cli("baseline", "pin", "nightly", low)

    last = nightly.run(10).json

    assert (last["diff"]["baseline"], last["diff"]["previous"], last["diff"]["delta"]) == ([low], high, 0)
    spared = Scorecard.objects.filter(pk__in=baselines.in_use(operator.workspace))
    assert set(map(str, spared)) == {low, last["id"]}
    assert cli("baseline", "unpin", "nightly", "--json").json["scorecards"] == [last["id"], high, low]


def test_an_incomplete_run_cannot_be_made_a_baseline(nightly, cli):
    nightly.configure(judges=1)
    nightly.judge_down()
    broken = nightly.id(10)

    for action in ("pin", "accept"):
        refused = cli("baseline", action, "nightly", broken)
        assert refused.code == 2
        assert broken in refused.err


def test_a_pin_that_a_new_judge_outdates_does_not_blind_the_schedule(nightly, cli):
    nightly.configure(judges=1)
    pinned = nightly.id()
    cli("baseline", "pin", "nightly")
    nightly.project["judges"][0]["rubric"] = "Stricter."
    nightly.run()

    worse = nightly.run(10).json["diff"]
    rescored = cli("rescore", pinned, "--json").json["id"]

    assert worse["verdict"] == "regression"
    assert "pinned baseline is not comparable" in worse["reason"]
    assert nightly.run().json["diff"]["baseline"] == [rescored]


def test_trying_a_judge_out_changes_no_baseline(nightly, cli):
    nightly.configure(judges=1)
    nightly.project["schedules"][0]["scorecard"]["judges"] = []
    original = nightly.id()
    assert cli("rescore", original, "--judge", "judge0", "--json").json["scorecard"]["by_judge"]

    assert cli("baseline", "accept", "nightly", "--json").json["scorecards"] == [original]
