import pytest
from msgspec.structs import replace

from benchmarks.false_alarms import Scenario, simulate
from evaluation.comparison.rules.baseline import PastRun, wobble
from evaluation.comparison.rules.diff import Policy
from evaluation.comparison.rules.pairing import suite
from evaluation.comparison.rules.review import review
from evaluation.scorecards.statistics import summarize
from evaluation.scorecards.tally import nearly_complete
from tests.evaluation.tallies import failing, tally


class Nights:
    """A schedule's history. Its runs are named 0, 1 and so on."""

    def __init__(self, *runs, **policy):
        self.policy, self.history, self.tallies = Policy(**policy), [], {}
        for run in runs:
            self.add(run)

    def peek(self, run, harness="v1", **options):
        return review(self.history, run, harness, self.tallies.get, self.policy, **options)

    def add(self, run, harness="v1"):
        diff, name = self.peek(run, harness), str(len(self.history))
        self.tallies[name] = run
        whole, rate = nearly_complete(run.scored, sum(run.planned)), summarize(run).pass_rate
        past = PastRun(
            name, harness, suite(run, self.policy.traces), sum(run.planned), rate, whole, diff and diff.flag
        )
        self.history.insert(0, past)
        return diff

    def accept(self):
        self.history[0] = replace(self.history[0], accepted=True)


GOOD, BAD, OUTAGE = failing(0), failing(40), tally("e " * 100 + "p " * 300)


def test_a_first_run_has_no_diff_unless_it_is_below_the_minimum():
    assert Nights(min_pass_rate=0.95).add(GOOD) is None
    assert Nights(min_pass_rate=0.95).add(BAD).rules == ["min_pass_rate"]


def test_a_schedule_that_began_below_its_minimum_recovers():
    better = Nights(BAD, min_pass_rate=0.95).add(GOOD)
    assert (better.verdict, better.flag) == ("improvement", None)


def test_the_baseline_is_the_last_seven_healthy_runs():
    diff = Nights(*[GOOD] * 8, BAD, OUTAGE).add(GOOD)
    assert (diff.baseline, diff.previous, len(diff.fixed)) == (list("7654321"), "8", 40)


def test_the_night_of_a_deploy_is_compared_with_the_version_before():
    nights = Nights(GOOD)
    nights.add(GOOD, "v2")
    assert nights.add(BAD, "v3").baseline == ["1"]
    assert nights.add(GOOD, "v3").baseline == ["1"]
    assert nights.add(GOOD, "v3").baseline == ["3"]
    assert nights.add(GOOD, "v1").baseline == ["0"]


def test_a_quick_try_of_a_new_version_does_not_become_its_baseline():
    nights = Nights(GOOD)
    nights.add(failing(0, of=5), "v2")
    assert nights.add(BAD, "v2").verdict == "regression"


def test_a_regression_stays_flagged_until_it_is_fixed():
    nights = Nights(GOOD, GOOD)
    diffs = [nights.add(run) for run in [BAD] * 10 + [OUTAGE, GOOD]]

    assert [diff.verdict for diff in diffs] == ["regression"] * 10 + ["inconclusive", "no_change"]
    assert [bool(diff.flag) for diff in diffs] == [True] * 11 + [False]
    assert [len(diff.broke) for diff in diffs[:2]] == [40, 0]


def test_a_night_just_inside_the_noise_is_no_recovery():
    diff = Nights(GOOD, failing(7)).add(failing(4))
    assert diff.verdict != "regression"
    assert diff.flag


def test_an_accepted_regression_is_the_new_normal():
    nights = Nights(*[GOOD] * 12, BAD)
    nights.accept()
    assert [nights.add(BAD).verdict for _ in range(10)] == ["no_change"] * 10


def test_a_pinned_baseline_replaces_the_rolling_one():
    diff = Nights(BAD, GOOD, GOOD).peek(BAD, pinned="0")
    assert (diff.verdict, diff.baseline, diff.previous, len(diff.broke)) == ("no_change", ["0"], "2", 40)


def test_a_changed_judge_starts_a_new_baseline():
    nights = Nights(GOOD, BAD)
    first, second = (nights.add(failing(90, scoring="stricter")) for _ in range(2))
    assert (first.verdict, first.flag) == ("not_comparable", None)
    assert (second.verdict, second.baseline) == ("no_change", ["2"])


@pytest.mark.parametrize("deploys", [False, True])
def test_a_slow_slide_is_reported_and_stays_flagged_until_it_is_undone(deploys):
    nights = Nights()
    diffs = [nights.add(failing(night), f"v{night * deploys}") for night in range(22)][1:]
    first = next(index for index, diff in enumerate(diffs) if diff.flag)

    assert diffs[first].rules == ["slide"]
    assert diffs[first].slide.delta <= -0.025
    assert all(diff.verdict == "regression" for diff in diffs[first:])
    assert nights.add(GOOD).flag is None


def test_only_a_borderline_drop_waits_for_a_rerun():
    nights = Nights(GOOD, confirm=True)
    unsure, clear = nights.peek(failing(8)), nights.peek(BAD)

    assert (unsure.verdict, unsure.borderline, unsure.flag) == ("inconclusive", True, None)
    assert (clear.verdict, clear.borderline) == ("regression", False)
    assert nights.peek(failing(8), rerun=True).verdict == "regression"
    assert nights.peek(GOOD, rerun=True).verdict == "no_change"


def test_a_flagged_regression_is_not_rerun_every_night():
    assert Nights(GOOD, BAD, confirm=True).add(failing(8)).verdict == "regression"


def test_neither_a_real_step_nor_small_nights_are_mistaken_for_wobble():
    def runs(*rates):
        return [PastRun("", "v1", "suite", 400, rate) for rate in rates]

    assert wobble(runs(*[0.8, 0.82] * 10), "suite", 400) == pytest.approx(0.02**2 / 2)
    assert wobble(runs(*[0.9] * 10, *[0.5] * 10), "suite", 400) == 0
    assert wobble(runs(*[0.8, 0.82] * 10), "suite", 5000) == 0


def test_simulated_nights_seldom_alarm_and_catch_a_real_drop():
    false, (_, five_points), _ = simulate(Scenario("short"), nights=200, seed=1)
    assert false <= 0.05
    assert five_points >= 0.95
