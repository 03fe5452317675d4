from itertools import combinations
from statistics import fmean, stdev

import pytest
from hypothesis import assume, given, settings

from evaluation.scorecards.statistics import MAX_K, Rate, summarize, worst_cases
from evaluation.scorecards.tally import Tally
from tests.evaluation.tallies import suites, tally


def scored(cases):
    trials = ([letter == "p" for letter in case if letter in "pf"] for case in cases)
    return [case for case in trials if case]


@settings(derandomize=True, deadline=None)
@given(suites)
def test_rates_equal_their_definitions(cases):
    assume(trials := scored(cases))
    rates, own = summarize(tally(cases)), [fmean(case) for case in trials]

    assert rates.pass_rate == pytest.approx(fmean(own))
    assert rates.stderr == (pytest.approx(stdev(own) / len(own) ** 0.5) if len(own) > 1 else None)
    assert rates.flaky_cases == sum(0 < rate < 1 for rate in own)
    assert 0 <= rates.interval[0] <= rates.pass_rate <= rates.interval[1] <= 1
    assert rates.pass_at_k["1"] == rates.pass_hat_k["1"] == rates.pass_rate
    for k in rates.pass_at_k:
        draws = [list(combinations(case, int(k))) for case in trials if len(case) >= int(k)]
        assert rates.cases_at_k[k] == len(draws)
        assert rates.pass_at_k[k] == pytest.approx(fmean(fmean(map(any, case)) for case in draws))
        assert rates.pass_hat_k[k] == pytest.approx(fmean(fmean(map(all, case)) for case in draws))


@pytest.mark.parametrize(
    ("cases", "wilson"),
    [("p " * 10, (0.7225, 1)), ("f " * 10, (0, 0.2775)), ("p " * 8 + "f " * 2, (0.4902, 0.9433))],
)
def test_single_trials_get_the_wilson_interval(cases, wilson):
    assert summarize(tally(cases)).interval == pytest.approx(wilson, abs=1e-4)


def test_repeating_identical_trials_does_not_narrow_the_interval():
    assert (
        summarize(tally("ppppp " * 8 + "fffff " * 2)).interval
        == summarize(tally("p " * 8 + "f " * 2)).interval
    )


def test_two_cases_that_agree_do_not_look_certain():
    low, high = summarize(tally(["pf" * 50] * 2)).interval
    assert high - low > 0.5


@pytest.mark.parametrize("cases", ["", "ee e-"])
def test_nothing_scored_has_no_rates(cases):
    rates = summarize(tally(cases))
    assert {rates.pass_rate, rates.stderr, rates.interval, rates.pass_at_k, rates.flaky_cases} == {None}


def test_k_stops_where_most_cases_run_out_of_trials():
    assert summarize(tally("pp pf pe pppp")).cases_at_k == {"1": 4, "2": 3}


def test_a_million_trials_of_one_case_give_a_bounded_table():
    rates = summarize(Tally(["a"], ["c"], ["s"], [10**6], [900_000], [100_000], [0]))
    assert len(rates.pass_hat_k) == MAX_K
    assert rates.pass_hat_k["10"] == pytest.approx(0.9**10, rel=1e-4)


def test_scorers_and_tags_have_their_own_rates():
    rates = summarize(tally("pp ff pf ee", tags=lambda number: ["odd" if number % 2 else "even"]))
    assert rates.by_scorer == {"exact": Rate(0.5, cases=3, passed=3, failed=3)}
    assert rates.by_tag == {"even": Rate(0.75, 2, 3, 1), "odd": Rate(0.0, 1, 0, 2)}


def test_the_worst_cases_come_first_and_only_failures_count():
    assert [case.id for case in worst_cases(tally("ppp ppf fee fff eee pff"), 10)] == ["c3", "c2", "c5", "c1"]
