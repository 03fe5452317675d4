"""The Cochran-Mantel-Haenszel test with one stratum per case, floored by the spread between runs."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct

from evaluation.comparison.rules.counts import Counts, pooled
from evaluation.scorecards.statistics import Z_95, effective_size, histogram, mean_rate

RUNS_FOR_A_FLOOR = 3
# Student's t at 97.5%, by the number of runs whose spread was measured.
T_95 = {3: 4.303, 4: 3.182, 5: 2.776, 6: 2.571, 7: 2.447}

Strata = Counter[tuple[float, float, float, float]]
"""How many cases have each count of (passed before, failed before, passed now, failed now)."""


class Estimate(Struct, frozen=True):
    """Rates weigh each case by its evidence, so with equal trials they are plain pass rates."""

    baseline_rate: float
    candidate_rate: float
    variance: float
    """Of the delta if nothing changed, floor included."""
    sampling_variance: float
    correction: float
    """Half of the smallest step that the delta can take."""
    cases: int
    baseline_trials: float
    candidate_trials: float

    @property
    def delta(self) -> float:
        return self.candidate_rate - self.baseline_rate

    @property
    def z(self) -> float:
        """The delta in standard errors, after the continuity correction. A drop is negative."""
        beyond = abs(self.delta) - self.correction
        return math.copysign(beyond / math.sqrt(self.variance), self.delta) if beyond > 0 else 0.0


@dataclass
class _Sums:
    weight: float = 0.0
    before: float = 0.0
    now: float = 0.0
    variance: float = 0.0
    cases: int = 0
    trials_before: float = 0.0
    trials_now: float = 0.0


def estimate(
    baseline: Sequence[Counts], candidate: Sequence[Counts], paired: bool = True, wobble: float = 0.0
) -> Estimate | None:
    """Compare two groups of runs. None if no case was scored in both.

    Paired runs have their cases in one order. Unpaired, each run is a sample and all form a single stratum.
    `wobble` is the variance of one run's pass rate, if a longer history than the baseline has measured it.
    """
    strata, against_the_rest = (_by_case if paired else _as_samples)(baseline, candidate)
    sums = _add_up(strata)
    if not sums.weight:
        return None
    variance = sampling = sums.variance / sums.weight**2
    runs = [run for run in map(_add_up, against_the_rest) if run.weight]
    if len(runs) >= RUNS_FOR_A_FLOOR:
        per_trial, per_run = _spread(runs)
        if not paired:
            # Traffic differs far more by night than by chance, and a few nights measure that only roughly.
            per_run *= (T_95.get(len(runs), Z_95) / Z_95) ** 2
        variance = max(sampling, per_trial / sums.weight + per_run * (1 / len(runs) + 1 / len(candidate)))
    return Estimate(
        baseline_rate=sums.before / sums.weight,
        candidate_rate=sums.now / sums.weight,
        variance=max(variance, wobble * (1 / len(baseline) + 1 / len(candidate))),
        sampling_variance=sampling,
        correction=0.5 / sums.weight,
        cases=sums.cases,
        baseline_trials=sums.trials_before,
        candidate_trials=sums.trials_now,
    )


def _by_case(baseline: Sequence[Counts], candidate: Sequence[Counts]) -> tuple[Strata, list[Strata]]:
    """The candidate against the baseline, and each baseline run against the rest of the baseline."""
    before, now = pooled(baseline), pooled(candidate)

    def against_the_rest(run: Counts) -> Strata:
        cells = Counter(zip(before.passed, before.failed, run.passed, run.failed, strict=True))
        return Counter({(a - c, b - d, c, d): alike for (a, b, c, d), alike in cells.items()})

    strata: Strata = Counter(zip(before.passed, before.failed, now.passed, now.failed, strict=True))
    return strata, [against_the_rest(run) for run in baseline if len(baseline) >= RUNS_FOR_A_FLOOR]


def _as_samples(baseline: Sequence[Counts], candidate: Sequence[Counts]) -> tuple[Strata, list[Strata]]:
    nights = [_sample(run) for run in baseline]
    a, b = map(math.fsum, zip(*nights, strict=True))
    c, d = map(math.fsum, zip(*map(_sample, candidate), strict=True))
    return Counter([(a, b, c, d)]), [Counter([(a - c, b - d, c, d)]) for c, d in nights]


def _sample(run: Counts) -> tuple[float, float]:
    """A run's passes and failures, scaled down to as many independent trials as they are worth."""
    counts = histogram(zip(run.passed, run.failed, strict=True))
    if not counts:
        return 0.0, 0.0
    rate, size = mean_rate(counts), effective_size(counts)
    return rate * size, (1 - rate) * size


def _add_up(strata: Strata) -> _Sums:
    sums = _Sums()
    for (a, b, c, d), alike in strata.items():
        before, now = a + b, c + d
        if before and now:
            both = before + now
            weight = alike * before * now / both
            sums.weight += weight
            sums.before += weight * (a / before)
            sums.now += weight * (c / now)
            sums.variance += weight * (a + c) * (b + d) / (both * (both - 1))
            sums.cases += alike
            sums.trials_before += alike * before
            sums.trials_now += alike * now
    return sums


def _spread(runs: list[_Sums]) -> tuple[float, float]:
    """The variance of one trial, and the further variance that a whole run's trials share.

    For runs of one size, the two add up to the sample variance of the runs' pass rates. Keeping them apart
    keeps the floor right when the dataset or the number of trials has changed.
    """
    expected = sum(run.variance for run in runs)
    seen = sum((run.now - run.before) ** 2 for run in runs)
    scale = sum(run.weight**2 for run in runs) * len(runs) / (len(runs) - 1)
    return expected / sum(run.weight for run in runs), (seen - expected) / scale
