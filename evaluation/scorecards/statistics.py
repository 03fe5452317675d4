"""What one scorecard's counts say. The case is the unit: its trials are not independent evidence."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable

import msgspec

from evaluation.scorecards.tally import Marks, Tally

Z_95 = 1.959963984540054
MAX_K = 100

Histogram = Counter[tuple[int, int]]
"""How many cases have each count of (passed, failed) trials. Even huge suites have few distinct counts."""


class Rate(msgspec.Struct, frozen=True):
    """The pass rate of one scorer or tag, with the scored cases and trials behind it."""

    pass_rate: float | None
    cases: int
    passed: int
    failed: int


class Rates(msgspec.Struct, frozen=True):
    pass_rate: float | None = None
    stderr: float | None = None
    interval: tuple[float, float] | None = None
    pass_at_k: dict[str, float] | None = None
    pass_hat_k: dict[str, float] | None = None
    cases_at_k: dict[str, int] | None = None
    """How many cases had k scored trials, and so stand behind the two figures above."""
    flaky_cases: int | None = None
    by_scorer: dict[str, Rate] = {}
    by_tag: dict[str, Rate] = {}


class CaseRate(msgspec.Struct, frozen=True):
    id: str
    pass_rate: float
    passed: int
    failed: int
    errored: int


def summarize(tally: Tally) -> Rates:
    by_scorer = {name: _rate(_marked(tally.marks(name))) for name in tally.scorers}
    by_tag = {
        tag: _rate(histogram((tally.passed[index], tally.failed[index]) for index in indices))
        for tag, indices in tally.tags.items()
    }
    counts = histogram(zip(tally.passed, tally.failed, strict=True))
    if not counts:
        return Rates(by_scorer=by_scorer, by_tag=by_tag)
    cases = counts.total()
    at_k = _cases_at_k(counts)
    return Rates(
        pass_rate=mean_rate(counts),
        stderr=math.sqrt(_squares(counts) / (cases - 1) / cases) if cases > 1 else None,
        interval=wilson(mean_rate(counts), effective_size(counts)),
        pass_at_k={str(k): _pass_at(k, enough) for k, enough in at_k.items()},
        pass_hat_k={str(k): _pass_hat(k, enough) for k, enough in at_k.items()},
        cases_at_k={str(k): enough.total() for k, enough in at_k.items()},
        flaky_cases=sum(alike for (passed, failed), alike in counts.items() if passed and failed),
        by_scorer=by_scorer,
        by_tag=by_tag,
    )


def worst_cases(tally: Tally, n: int) -> list[CaseRate]:
    """Up to `n` cases that failed at least once: lowest rate first, then most failures."""
    failing = (
        (passed / (passed + failed), -failed, index)
        for index, (passed, failed) in enumerate(zip(tally.passed, tally.failed, strict=True))
        if failed
    )
    return [
        CaseRate(tally.ids[index], rate, tally.passed[index], tally.failed[index], tally.errored[index])
        for rate, _, index in heapq.nsmallest(n, failing)
    ]


def histogram(cases: Iterable[tuple[int, int]]) -> Histogram:
    """Count cases by their (passed, failed) trials, leaving out those with none scored."""
    counts = Counter(cases)
    del counts[0, 0]
    return counts


def mean_rate(counts: Histogram) -> float:
    total = math.fsum(alike * passed / (passed + failed) for (passed, failed), alike in counts.items())
    return total / counts.total()


def effective_size(counts: Histogram) -> float:
    """How many independent trials these are worth: from one per case up to all of them."""
    cases, rate = counts.total(), mean_rate(counts)
    widest = rate * (1 - rate)
    if not widest:
        return cases
    # One imagined case of the widest spread keeps a few cases that happen to agree from looking certain.
    variance = (_squares(counts) + widest) / cases
    trials = cases**2 / sum(alike / sum(count) for count, alike in counts.items())
    return max(cases, min(trials, cases * widest / variance))


def wilson(rate: float, size: float) -> tuple[float, float]:
    """The 95% score interval, which keeps a width at 0% and 100%."""
    pull = Z_95**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def _squares(counts: Histogram) -> float:
    mean = mean_rate(counts)
    return sum(alike * (passed / (passed + failed) - mean) ** 2 for (passed, failed), alike in counts.items())


def _marked(marks: Marks) -> Histogram:
    indices = marks.passed.keys() | marks.failed.keys()
    return histogram((marks.passed.get(index, 0), marks.failed.get(index, 0)) for index in indices)


def _rate(counts: Histogram) -> Rate:
    return Rate(
        pass_rate=mean_rate(counts) if counts else None,
        cases=counts.total(),
        passed=sum(alike * passed for (passed, _), alike in counts.items()),
        failed=sum(alike * failed for (_, failed), alike in counts.items()),
    )


def _cases_at_k(counts: Histogram) -> dict[int, Histogram]:
    """The cases with k scored trials, for each k that at least half reach: fewer are not the suite."""
    found = {}
    for k in range(1, MAX_K + 1):
        enough = Counter({count: alike for count, alike in counts.items() if sum(count) >= k})
        if 2 * enough.total() < counts.total():
            break
        found[k] = enough
    return found


def _pass_hat(k: int, counts: Histogram) -> float:
    """The chance that k trials of a case, drawn without replacement, all pass."""
    chances = (alike * math.comb(p, k) / math.comb(p + f, k) for (p, f), alike in counts.items())
    return math.fsum(chances) / counts.total()


def _pass_at(k: int, counts: Histogram) -> float:
    """The chance that at least one of them passes."""
    chances = (
        alike * (math.comb(p + f, k) - math.comb(f, k)) / math.comb(p + f, k)
        for (p, f), alike in counts.items()
    )
    return math.fsum(chances) / counts.total()
