import random
from itertools import combinations
from statistics import fmean, pvariance, variance

import pytest
from hypothesis import assume, given, settings, strategies

from evaluation.comparison.rules import power
from evaluation.comparison.rules.counts import Counts, overall
from evaluation.comparison.rules.stratified import estimate
from evaluation.scorecards.statistics import Z_95
from tests.evaluation.tallies import failing, tally

trials = strategies.text("pf", min_size=1, max_size=4)
pairs = strategies.lists(strategies.tuples(trials, trials), min_size=1, max_size=15)


def between(before, now):
    return estimate([overall(tally(before))], [overall(tally(now))])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(pairs)
def test_the_statistic_has_the_mean_and_variance_of_shuffling_each_cases_trials(cases):
    shuffles = [[draw.count("p") for draw in combinations(old + new, len(new))] for old, new in cases]
    excess = sum(new.count("p") for _, new in cases) - sum(map(fmean, shuffles))
    assume(spread := sum(map(pvariance, shuffles)))

    z = between(*zip(*cases, strict=True)).z

    assert abs(z) == pytest.approx(max(0, abs(excess) - 0.5) / spread**0.5, abs=1e-9)
    assert z * excess >= 0


@settings(derandomize=True, deadline=None, max_examples=60)
@given(pairs)
def test_the_interval_holds_the_delta_and_agrees_with_the_test(cases):
    before, now = zip(*cases, strict=True)
    found = between(before, now)
    low, high = power.interval(found)

    assert -1 <= low <= found.delta <= high <= 1
    assert (low > 0 or high < 0) == (abs(found.z) > Z_95)
    assert power.interval(between(now, before))[0] < -found.delta + 1e-9
    assert between(now, before).z == pytest.approx(-found.z)


def test_the_variance_is_at_least_what_the_spread_between_runs_implies():
    failures = [10, 40, 25, 5]
    found = estimate([overall(failing(count)) for count in failures], [overall(failing(45))])

    assert found.variance == pytest.approx(variance(count / 400 for count in failures) * (1 + 1 / 4))
    assert found.variance > found.sampling_variance


def test_two_runs_are_too_few_for_a_floor():
    found = estimate([overall(failing(10)), overall(failing(40))], [overall(failing(45))])
    assert found.variance == found.sampling_variance


def test_unpaired_is_the_two_proportion_test():
    found = estimate([overall(failing(20, of=200))], [overall(failing(60, of=300))], paired=False)

    assert found.delta == pytest.approx(-0.1)
    assert found.variance == pytest.approx(0.16 * 0.84 * (1 / 200 + 1 / 300) * 500 / 499)


def test_unpaired_traces_of_one_case_are_not_independent_evidence():
    def night(failed):
        return overall(failing(failed, of=10, trials=100))

    assert abs(estimate([night(1)], [night(3)], paired=False).z) < 1


@pytest.mark.parametrize("steady", [False, True])
def test_the_detectable_drop_is_caught_about_four_times_in_five(steady):
    chance = random.Random(1)
    rates = [1.0 if steady else chance.betavariate(0.6, 0.25) for _ in range(150)]

    def run(drop=0.0):
        kept = 1 - drop / fmean(rates)
        passed = [sum(chance.random() < rate * kept for _ in range(3)) for rate in rates]
        return [Counts(passed, [3 - passes for passes in passed])]

    drop = fmean(power.detectable(estimate(run(), run())) for _ in range(10))

    assert 0.72 <= fmean(estimate(run(), run(drop)).z <= -Z_95 for _ in range(300)) <= 0.9
