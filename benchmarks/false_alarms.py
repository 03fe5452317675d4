"""How often the verdict cries wolf, and how often it catches a real drop.

    python -m benchmarks.false_alarms [--nights 5000] [--seed 1]

Each row is one schedule's consecutive nights under the product's own `review`, with every default rule
active. Cases' pass rates are drawn from Beta(0.6, 0.25). On every fifth night the same history is also shown
a run that dropped 3 points, and one that dropped 5. Exits 1 if a target is missed.
"""

import argparse
import random
import sys
from dataclasses import dataclass
from itertools import count
from statistics import fmean

from evaluation.comparison.rules.baseline import MEMORY, PastRun
from evaluation.comparison.rules.diff import Diff, Policy
from evaluation.comparison.rules.pairing import suite
from evaluation.comparison.rules.review import review
from evaluation.scorecards.tally import Tally

DROPS = (0.03, 0.05)
PROBE_EVERY = 5


@dataclass(frozen=True)
class Scenario:
    name: str
    cases: int = 400
    trials: int = 3
    confirm: bool = False
    traces: bool = False
    """Every night has new cases."""
    wobble: float = 0.0
    """The standard deviation of a shift that all of a night's cases share."""
    rerun_shares_wobble: bool = False
    most_false: float = 1.0
    least_caught: tuple[float, float] = (0.0, 0.0)


SCENARIOS = (
    Scenario("400 x 3", most_false=0.025, least_caught=(0.75, 0.98)),
    Scenario("400 x 3, wobble", wobble=0.01),
    Scenario("400 x 3, confirm", confirm=True, most_false=0.015),
    Scenario("400 x 3, confirm, wobble per run", confirm=True, wobble=0.01, most_false=0.015),
    Scenario(
        "400 x 3, confirm, wobble per night",
        confirm=True,
        wobble=0.01,
        rerun_shares_wobble=True,
        most_false=0.015,
    ),
    Scenario("20 x 3", cases=20, most_false=0.03),
    Scenario("400 x 1", trials=1, most_false=0.03),
    Scenario("400 traces", trials=1, traces=True),
    Scenario("400 traces, 3-point wobble", trials=1, traces=True, wobble=0.03),
)


class Schedule:
    """A simulated agent, and the history that its nights leave."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = scenario
        self.random = random.Random(f"{seed} {scenario.name}")
        self.rates = [self.random.betavariate(0.6, 0.25) for _ in range(scenario.cases)]
        self.names = [str(case) for case in range(scenario.cases)]
        self.ids = map(str, count())
        self.history: list[PastRun] = []
        self.tallies: dict[str, Tally] = {}

    def run(self, shift: float) -> Tally:
        """One run whose expected pass rate is moved by `shift`, spread over the cases that have room."""
        mean, trials, draw = fmean(self.rates), self.scenario.trials, self.random.random
        rates = [p + shift * (p / mean if shift < 0 else (1 - p) / (1 - mean)) for p in self.rates]
        names = self.names
        if self.scenario.traces:
            rates, night = [mean + shift] * len(rates), next(self.ids)
            names = [f"{night}-{name}" for name in names]
        passed = [sum([draw() < rate for _ in range(trials)]) for rate in rates]
        failed, cases = [trials - passes for passes in passed], len(passed)
        return Tally(names, self.names, self.names, [trials] * cases, passed, failed, [0] * cases)

    def review(self, tally: Tally, rerun: bool = False) -> Diff | None:
        policy = Policy(confirm=self.scenario.confirm, traces=self.scenario.traces)
        return review(self.history, tally, "v1", self.tallies.__getitem__, policy, rerun=rerun)

    def night(self, drop: float = 0.0) -> tuple[Diff | None, list[Tally]]:
        wobble = self.random.gauss(0, self.scenario.wobble)
        runs = [self.run(wobble - drop)]
        diff = self.review(runs[0])
        if diff and diff.borderline:
            if not self.scenario.rerun_shares_wobble:
                wobble = self.random.gauss(0, self.scenario.wobble)
            runs.append(self.run(wobble - drop))
            diff = self.review(runs[1], rerun=True)
        return diff, runs

    def remember(self, diff: Diff | None, runs: list[Tally]) -> None:
        for tally in runs:
            rate = sum(tally.passed) / tally.scored
            facts = (suite(tally, self.scenario.traces), tally.scored, rate)
            self.history.insert(0, PastRun(next(self.ids), "v1", *facts, flag=diff and diff.flag))
            self.tallies[self.history[0].id] = tally
        while sum(run.healthy for run in self.history) > MEMORY:
            del self.tallies[self.history.pop().id]


def alarms(diff: Diff | None) -> bool:
    return diff is not None and diff.verdict == "regression"


def simulate(scenario: Scenario, nights: int, seed: int) -> tuple[float, list[float], float]:
    """The share of nights with a false alarm, of each drop that was caught, and of nights with a rerun."""
    schedule = Schedule(scenario, seed)
    false, reruns, caught = 0, 0, []
    for night in range(1, nights + 1):
        diff, runs = schedule.night()
        schedule.remember(diff, runs)
        false += alarms(diff)
        reruns += len(runs) - 1
        if night % PROBE_EVERY == 0:
            caught.append([alarms(schedule.night(drop)[0]) for drop in DROPS])
    return false / nights, [fmean(column) for column in zip(*caught, strict=True)], reruns / nights


def one_broken_case_is_caught() -> bool:
    schedule = Schedule(Scenario("steady", cases=20), seed=0)
    schedule.rates = [1.0] * 18 + [0.0] * 2
    for _ in range(7):
        schedule.remember(*schedule.night())
    schedule.rates[0] = 0.0
    return alarms(schedule.night()[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--nights", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    met = [one_broken_case_is_caught()]
    print(f"One case of a steady 20 x 3 breaks: {'caught' if met[0] else 'MISSED'}\n")
    print(f"{f'{options.nights:,} nights':36}false alarms  -3 points  -5 points  reruns")
    for scenario in SCENARIOS:
        false, caught, reruns = simulate(scenario, options.nights, options.seed)
        enough = all(share >= least for share, least in zip(caught, scenario.least_caught, strict=True))
        met.append(false <= scenario.most_false and enough)
        figures = f"{false:12.2%}{caught[0]:11.1%}{caught[1]:11.1%}{reruns:8.1%}"
        print(f"{scenario.name:36}{figures}{'' if met[-1] else '  MISSED'}", flush=True)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
