"""Adds up a scorecard from its stored rows."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import msgspec
from django.db.models import QuerySet

from evaluation.catalog.models import CaseRow
from evaluation.scorecards import panel, selection, statistics
from evaluation.scorecards.models import Scorecard, Trial
from evaluation.scorecards.statistics import Rate
from evaluation.scorecards.tally import Tally, TallyBuilder
from evaluation.scoring.lineup import JUDGE_PREFIX
from everdict.database import as_text
from everdict.specs import digest
from everdict.spend import ledger
from everdict.spend.ledger import Total
from everdict.spend.models import Charge

WORST_CASES = 5
COMMON_ERRORS = 3


class Counts(msgspec.Struct, frozen=True):
    planned: int = 0
    passed: int = 0
    failed: int = 0
    errored: int = 0

    @property
    def scored(self) -> int:
        return self.passed + self.failed


class Latency(msgspec.Struct, frozen=True):
    """The agent's time per trial, in seconds, to three digits."""

    mean: float
    p50: float
    p95: float
    max: float


class WorstCase(msgspec.Struct, frozen=True):
    id: str
    task: str
    passed: int
    failed: int
    reason: str


class Summary(msgspec.Struct, frozen=True):
    cases: int = 0
    trials: Counts = Counts()
    pass_rate: float | None = None
    stderr: float | None = None
    interval: tuple[float, float] | None = None
    pass_at_k: dict[str, float] | None = None
    pass_hat_k: dict[str, float] | None = None
    cases_at_k: dict[str, int] | None = None
    flaky_cases: int | None = None
    by_grader: dict[str, Rate] = {}
    by_judge: dict[str, Rate] = {}
    by_tag: dict[str, Rate] = {}
    latency: Latency | None = None
    usage: Total = Total()
    agent_usage: Total = Total()
    judge_usage: dict[str, Total] = {}
    worst_cases: list[WorstCase] = []
    errors: dict[str, int] = {}
    """The commonest causes among the first errored trials."""


class _Finding(msgspec.Struct):
    passed: bool | None


_FINDINGS = msgspec.json.Decoder(dict[str, _Finding])


def add_up(scorecard: Scorecard) -> tuple[Summary, Tally]:
    tally, latencies = _count(scorecard)
    rates = msgspec.structs.asdict(statistics.summarize(tally))
    scorers: dict[str, Rate] = rates.pop("by_scorer")
    spend = ledger.totals(Charge.objects.filter(run_id=scorecard.run_id), "purpose", "spender")
    summary = Summary(
        cases=len(tally.ids),
        trials=Counts(*map(sum, (tally.planned, tally.passed, tally.failed, tally.errored))),
        by_grader={name: rate for name, rate in scorers.items() if not name.startswith(JUDGE_PREFIX)},
        by_judge={
            name.removeprefix(JUDGE_PREFIX): rate
            for name, rate in scorers.items()
            if name.startswith(JUDGE_PREFIX)
        },
        latency=_latency(latencies) if latencies else None,
        usage=sum(spend.values(), Total()),
        agent_usage=sum((total for (purpose, _), total in spend.items() if purpose == "agent"), Total()),
        judge_usage={spender: total for (purpose, spender), total in spend.items() if purpose == "judge"},
        worst_cases=list(_worst(scorecard, tally)),
        errors=_errors(scorecard) if any(tally.errored) else {},
        **rates,
    )
    return summary, tally


def cases_of(scorecard: Scorecard) -> QuerySet[CaseRow]:
    owner = {"dataset": scorecard.dataset_id} if scorecard.dataset_id else {"run": scorecard.run_id}
    return CaseRow.objects.filter(**owner)


def _count(scorecard: Scorecard) -> tuple[Tally, Counter[float]]:
    pins, builder = scorecard.pins, TallyBuilder()
    shared = panel.scoring_digest(scorecard.workspace, pins)
    scoring = cache(lambda own: digest((shared, own)))
    cases = selection.select(cases_of(scorecard), pins.subset, "pk", "key", "content", "grading", "tags")
    indices = {
        row: builder.add_case(key, content, scoring(grading), tags, pins.trials)
        for row, key, content, grading, tags in cases
    }
    latencies: Counter[float] = Counter()
    finished = scorecard.trials.exclude(outcome=Trial.Outcome.PENDING)
    columns = finished.values_list("case", "outcome", "latency", as_text("scores"))
    for row, outcome, latency, scores in columns.iterator(chunk_size=1000):
        findings = {name: finding.passed for name, finding in _FINDINGS.decode(scores).items()}
        builder.add_trial(indices[row], outcome, findings)
        if latency is not None:
            latencies[float(f"{latency:.3g}")] += 1
    return builder.build(), latencies


def _latency(counts: Counter[float]) -> Latency:
    def quantile(fraction: float) -> float:
        below = 0
        return next(value for value in values if (below := below + counts[value]) >= fraction * total)

    values, total = sorted(counts), counts.total()
    mean = sum(value * count for value, count in counts.items()) / total
    return Latency(float(f"{mean:.3g}"), quantile(0.5), quantile(0.95), values[-1])


def _worst(scorecard: Scorecard, tally: Tally) -> Iterator[WorstCase]:
    failures = scorecard.trials.filter(outcome=Trial.Outcome.FAILED).select_related("case")
    for case in statistics.worst_cases(tally, WORST_CASES):
        trial = failures.filter(case__in=cases_of(scorecard).filter(key=case.id))[0]
        yield WorstCase(case.id, trial.case.case.task[:200], case.passed, case.failed, trial.cause[:500])


def _errors(scorecard: Scorecard) -> dict[str, int]:
    errored = scorecard.trials.filter(outcome=Trial.Outcome.ERRORED).defer("output", "detail")[:1000]
    return dict(Counter(trial.cause[:500] for trial in errored).most_common(COMMON_ERRORS))
