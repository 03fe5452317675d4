import pytest
from hypothesis import given, settings, strategies
from msgspec.structs import replace

from evaluation.comparison.rules.breakdown import MAX_TAGS
from evaluation.comparison.rules.diff import Overlap, Policy
from evaluation.comparison.rules.verdict import compare
from tests.evaluation.tallies import failing, suites, tally


def diff(before, now, **policy):
    return compare([before], now, Policy(**policy))


def test_a_drop_is_a_regression_that_names_its_cases_and_the_reverse_an_improvement():
    good, bad = tally("ppp " * 30 + "fff ppf"), tally("pff " * 10 + "ppp " * 20 + "ppp ppf")
    down, up = diff(good, bad), diff(bad, good)

    assert (down.verdict, down.rules, up.verdict) == ("regression", ["drop"], "improvement")
    assert down.broke == up.fixed == [f"c{number}" for number in range(10)]
    assert down.fixed == up.broke == ["c30"]
    assert up.flaky == ["c31"]
    assert down.delta == pytest.approx(-17 / 96)
    assert "fell 17.7 points" in down.reason


def test_one_case_breaking_in_a_steady_week_is_a_regression():
    week = [failing(0, of=20, trials=3)] * 7
    assert compare(week, failing(1, of=20, trials=3), Policy()).verdict == "regression"


@pytest.mark.parametrize("failed", [0, 100, 400])
def test_a_large_steady_suite_rules_out_a_drop(failed):
    same = diff(failing(failed), failing(failed))
    assert (same.verdict, same.delta) == ("no_change", 0)
    assert 0 < same.detectable < 0.05


@pytest.mark.parametrize("cases", [1, 5, 30])
def test_a_tiny_suite_says_how_large_it_would_have_to_be(cases):
    same = diff(failing(0, of=cases), failing(0, of=cases))
    wider = failing(0, of=cases + same.needed.more_cases)
    deeper = failing(0, of=cases, trials=1 + same.needed.more_trials)

    assert same.verdict == "inconclusive"
    assert same.detectable > 0.05
    assert f"{same.needed.more_cases} more cases" in same.reason
    assert diff(wider, wider).verdict == diff(deeper, deeper).verdict == "no_change"


def test_no_size_is_promised_when_whole_runs_differ():
    wild = compare([failing(count) for count in (10, 90, 30, 120)], failing(60), Policy())
    assert (wild.verdict, wild.needed) == ("inconclusive", None)


def test_a_grown_and_reordered_dataset_compares_on_its_shared_cases():
    before = tally("f " * 10 + "p " * 100)
    now = tally("p " * 100 + "f " * 50, first=10)
    now = replace(now, content=["edited", *now.content[1:]])
    grown = diff(before, now)

    assert grown.cases == Overlap(shared=99, added=50, removed=10, edited=1)
    assert (grown.verdict, grown.delta, grown.broke) == ("no_change", 0, [])
    assert grown.by_grader["exact"].baseline_rate == 1
    assert "99 shared cases" in grown.reason


def test_a_changed_judge_is_not_comparable():
    changed = diff(failing(0), failing(200, scoring="stricter"))
    assert (changed.verdict, changed.delta, changed.broke) == ("not_comparable", None, [])
    assert "graders or judges changed" in changed.reason


def test_other_questions_under_the_same_ids_are_not_comparable():
    assert diff(failing(0), failing(200, content="other")).verdict == "not_comparable"


def test_each_tag_and_scorer_shows_its_own_movement():
    def tags(number):
        return ["refunds" if number < 50 else "search"]

    moved = diff(failing(0), failing(25, tags=tags))
    assert {tag: shift.delta for tag, shift in moved.by_tag.items()} == {"refunds": -0.5, "search": 0}
    assert moved.by_grader["exact"].delta == moved.delta


def test_only_the_largest_tags_are_compared():
    run = failing(0, tags=lambda number: [f"own{number}", "shared"])
    tags = diff(run, run).by_tag
    assert len(tags) == MAX_TAGS
    assert "shared" in tags


def test_an_outage_that_removes_only_passes_raises_no_regression():
    outage = diff(tally("ppf " * 100), tally("eef " * 100))
    assert (outage.verdict, outage.broke) == ("inconclusive", [])
    assert "Only 100 of 300 trials" in outage.reason


def test_a_baseline_that_lost_its_failures_raises_no_regression():
    assert diff(tally("ppe " * 100), tally("ppf " * 100)).verdict == "inconclusive"


def test_missing_trials_are_never_read_as_no_change():
    assert diff(failing(0), tally("e " * 40 + "p " * 360)).verdict == "inconclusive"
    assert diff(failing(0), tally("e " * 400)).verdict == "inconclusive"


def test_a_regression_shows_through_an_incomplete_run():
    assert diff(failing(0), tally("f " * 40 + "- " * 200 + "p " * 160)).verdict == "regression"


def test_one_unreadable_verdict_does_not_blind_the_nightly():
    assert diff(failing(0), tally("e " + "p " * 399)).verdict == "no_change"
    week = [failing(1, of=20, trials=3)] * 7
    assert compare(week, tally("ffe fff " + "ppp " * 18), Policy()).verdict == "regression"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(suites, suites, strategies.randoms(use_true_random=True))
def test_a_regression_holds_whatever_the_missing_trials_were(before, now, chance):
    def filled(cases):
        return [
            "".join(chance.choice("pf") if letter in "e-" else letter for letter in case) for case in cases
        ]

    before, now = [case + "pp" for case in before], [case + "f" for case in now]
    if diff(tally(before), tally(now)).verdict == "regression":
        assert diff(tally(filled(before)), tally(filled(now))).verdict == "regression"


@settings(derandomize=True, deadline=None)
@given(strategies.lists(suites, min_size=1, max_size=4), suites, strategies.booleans())
def test_any_runs_get_a_reasoned_diff_and_none_regresses_from_itself(before, now, traces):
    policy = Policy(traces=traces, critical=("c0",))
    assert compare([tally(run) for run in before], tally(now, first=2), policy).reason
    assert compare([tally(now)], tally(now), policy).verdict in ("no_change", "inconclusive")


@pytest.mark.parametrize(
    ("before", "now", "collapsed"),
    [
        ("ppp", "fff", True),
        ("ppf", "ffe", True),
        ("ppp", "pff", False),
        ("ppp", "fee", False),
        ("pff", "fff", False),
    ],
)
def test_a_critical_case_that_collapses_is_a_regression_on_its_own(before, now, collapsed):
    found = diff(tally(before + " ppp" * 99), tally(now + " ppp" * 99), critical=("c0",))
    assert (found.verdict == "regression", found.collapsed) == (collapsed, ["c0"] * collapsed)


@pytest.mark.parametrize(
    ("now", "verdict"),
    [
        ("f " * 81 + "p " * 319, "regression"),
        ("f " * 80 + "p " * 320, "no_change"),
        ("f " * 80 + "e " + "p " * 319, "inconclusive"),
    ],
    ids=["below", "at", "undecided"],
)
def test_a_minimum_pass_rate_is_a_regression_on_its_own(now, verdict):
    assert diff(failing(80), tally(now), min_pass_rate=0.8).verdict == verdict


def test_nights_of_traffic_without_shared_cases_are_compared_unpaired():
    worse = diff(failing(40), failing(90, first=1000), traces=True)
    assert (worse.verdict, worse.test, worse.broke) == ("regression", "unpaired", [])
    assert diff(failing(40), failing(90, first=1000)).verdict == "not_comparable"
    assert diff(failing(40), failing(90, first=1000, scoring="new"), traces=True).verdict == "not_comparable"


def test_traffic_is_paired_only_when_most_of_it_is_in_known_cases():
    assert diff(failing(0), failing(0, first=100), traces=True).test == "paired"
    assert diff(failing(0), failing(0, first=300), traces=True).test == "unpaired"


def test_traffic_that_always_swings_needs_a_larger_drop():
    def verdict(*failures):
        nights = [failing(count, first=1000 * night) for night, count in enumerate(failures, 1)]
        return compare(nights, failing(90), Policy(traces=True)).verdict

    assert verdict(48, 50, 52, 50) == "regression"
    assert verdict(15, 85, 30, 70) == "inconclusive"
