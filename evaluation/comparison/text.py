"""A diff in a few lines, for the terminal and for alerts."""

from collections.abc import Iterator
from itertools import starmap

from evaluation.comparison.rules.diff import Change, Diff, Shift
from evaluation.comparison.rules.wording import listed, points
from everdict.wording import counted, dollars, duration, labelled

MAX_SHIFTS = 5


def verdict(diff: Diff) -> str:
    return diff.verdict.replace("_", " ").capitalize()


def facts(diff: Diff) -> Iterator[tuple[str, str]]:
    """Each thing worth saying after the verdict, under a label."""
    if diff.delta is not None and diff.interval and diff.detectable:
        against = counted(len(diff.baseline), "run")
        if diff.test == "unpaired":
            against += " (unpaired)"
        yield "Delta", f"{signed(diff.delta)} points ({bounds(diff.interval)}) against {against}"
        yield "Detectable", f"a drop of {points(diff.detectable)}" if diff.detectable < 1 else "no drop"
    since = "" if diff.baseline == [diff.previous] else " since the previous run"
    for label, cases in (("Broke", diff.broke), ("Fixed", diff.fixed)):
        if cases:
            yield label, f"{len(cases):,}{since}: {listed(cases)}"
    if moved := _clearly_moved(diff):
        yield "Moved", ", ".join(f"{name} {signed(shift.delta)}" for name, shift in moved[:MAX_SHIFTS])
    if diff.changes:
        yield "Changed", changes(diff)


def measures(diff: Diff) -> Iterator[tuple[str, str]]:
    if cost := diff.usd_per_trial:
        partly = ", leaving out unpriced calls" if diff.partly_priced else ""
        yield "Cost", f"{dollars(cost.baseline)} to {dollars(cost.candidate)} a trial{partly}"
    if latency := diff.latency:
        yield "Latency", f"median {duration(latency.baseline)} to {duration(latency.candidate)}"


def describe(diff: Diff) -> list[str]:
    return [labelled("Verdict", f"{verdict(diff)}. {diff.reason}"), *starmap(labelled, facts(diff))]


def shifts(diff: Diff) -> list[tuple[str, Shift]]:
    """Every grader's, judge's and tag's movement, the largest drop first."""
    groups = {"grader": diff.by_grader, "judge": diff.by_judge, "tag": diff.by_tag}
    named = [(f"{kind} {name}", shift) for kind, group in groups.items() for name, shift in group.items()]
    return sorted(named, key=lambda item: item[1].delta)


SHIFT_COLUMNS = ("Part", "Baseline", "Candidate", "Points", "95% interval")


def shift_rows(diff: Diff, most: int = 20) -> list[tuple[str, ...]]:
    return [
        (
            name,
            f"{shift.baseline_rate:.1%}",
            f"{shift.candidate_rate:.1%}",
            signed(shift.delta),
            bounds(shift.interval),
        )
        for name, shift in shifts(diff)[:most]
    ]


def changes(diff: Diff) -> str:
    return "; ".join(map(_change, diff.changes))


def signed(rate: float) -> str:
    return f"{rate * 100:+z.1f}"


def bounds(interval: tuple[float, float]) -> str:
    return " to ".join(map(signed, interval))


def _clearly_moved(diff: Diff) -> list[tuple[str, Shift]]:
    parts = shifts(diff)
    moved = [(name, shift) for name, shift in parts if shift.interval[0] > 0 or shift.interval[1] < 0]
    # Among many parts one is bound to stray, and a single part only repeats the delta.
    return moved if len(parts) > 1 and diff.verdict in ("regression", "improvement") else []


def _change(change: Change) -> str:
    what = f"{change.kind} {change.id}".strip()
    if change.baseline is None or change.candidate is None:
        return f"{what} {'added' if change.candidate else 'removed'}"
    return f"{what} from {change.baseline} to {change.candidate}"
