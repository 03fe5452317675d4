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
