"""A scorecard in a few lines of text."""

from collections.abc import Iterator

from evaluation.scorecards.statistics import Rate
from evaluation.scorecards.summary import Summary
from everdict.wording import duration, labelled, one_line


def describe(summary: Summary, unit: str = "trials") -> Iterator[str]:
    trials = summary.trials
    counts = f"{trials.passed:,} passed, {trials.failed:,} failed"
    if trials.errored:
        counts += f", {trials.errored:,} errored"
    if left := trials.planned - trials.scored - trials.errored:
        counts += f", {left:,} not finished"
    yield labelled(unit.capitalize(), f"{trials.planned:,} in {summary.cases:,} cases: {counts}")
    if summary.pass_rate is not None and summary.interval:
        low, high = summary.interval
        partial = f", of only the {trials.scored:,} scored" if trials.scored < trials.planned else ""
        yield labelled(
            "Pass rate", f"{summary.pass_rate:.1%} (95% interval {low:.1%} to {high:.1%}){partial}"
        )
    if summary.pass_at_k and summary.pass_hat_k and (k := max(summary.pass_at_k, key=int)) != "1":
        both = f"pass@{k} {summary.pass_at_k[k]:.1%}, pass^{k} {summary.pass_hat_k[k]:.1%}"
        yield labelled("Steadiness", f"{both}, {summary.flaky_cases:,} flaky cases")
    for label, rates in (
        ("Graders", summary.by_grader),
        ("Judges", summary.by_judge),
        ("Tags", summary.by_tag),
    ):
        if rates:
            yield labelled(label, _rates(rates))
    if summary.latency:
        yield labelled(
            "Latency", f"median {duration(summary.latency.p50)}, p95 {duration(summary.latency.p95)}"
        )
    if summary.usage.calls:
        yield labelled("Spend", str(summary.usage))
    if summary.errors:
        yield "Errors"
        yield from (f"  {count:,} × {one_line(cause, 300)}" for cause, count in summary.errors.items())
    if summary.worst_cases:
        yield "Worst cases"
    for case in summary.worst_cases:
        yield f"  {case.id} ({case.passed}/{case.passed + case.failed} passed): {one_line(case.task, 70)}"
        yield f"    {one_line(case.reason, 160)}"


def _rates(rates: dict[str, Rate]) -> str:
    """The lowest first, since those are the ones to look at."""
    ranked = sorted(rates.items(), key=lambda item: item[1].pass_rate or 0)
    shown = [
        f"{name} " + ("unmeasured" if rate.pass_rate is None else f"{rate.pass_rate:.0%}")
        for name, rate in ranked[:6]
    ]
    if more := len(ranked) - len(shown):
        shown.append(f"and {more} more")
    return ", ".join(shown)
