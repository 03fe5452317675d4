"""A view's rows in words, for the terminal, the admin and reports."""

from collections.abc import Callable, Sequence

from evaluation.reports.rows import Row, cost
from evaluation.reports.spec import Metric
from everdict.spend.ledger import Total
from everdict.wording import dollars, duration

NAMES: dict[Metric, str] = {
    "pass_rate": "Pass rate",
    "count": "Scorecards",
    "trials": "Trials scored",
    "failed": "Trials failed",
    "latency": "Mean latency",
    "cost": "Cost",
}
_FORMATS: dict[Metric, Callable[[float], str]] = {
    "pass_rate": "{:.1%}".format,
    "cost": dollars,
    "latency": duration,
}


def amount(metric: Metric, value: float | None) -> str:
    if value is None:
        return "unpriced" if metric == "cost" else "unmeasured"
    return _FORMATS.get(metric, "{:,g}".format if value % 1 else "{:,.0f}".format)(value)


def name(row: Row) -> str:
    return ", ".join(value or "none" for value in row.key.values()) or "all"


def table(columns: Sequence[str], metric: Metric, rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """A header, and the cells under it. The view's own metric comes first."""
    written = [cells(row) for row in rows]
    shown = [metric, *(each for each in NAMES if each != metric and any(texts[each] for texts in written))]
    header = [*(column.replace("_", " ").capitalize() for column in columns), *map(NAMES.__getitem__, shown)]
    body = [
        [*(value or "none" for value in row.key.values()), *(texts[each] for each in shown), _caveats(row)]
        for row, texts in zip(rows, written, strict=True)
    ]
    if any(line[-1] for line in body):
        return [*header, "Note"], body
    return header, [line[:-1] for line in body]


def _caveats(row: Row) -> str:
    notes = []
    if row.blends:
        notes.append(f"blends {', '.join(row.blends)}")
    if row.left_out:
        notes.append(f"{row.left_out:,} partial, left out of the rate")
    if nearly := row.partial - row.left_out:
        notes.append(f"{nearly:,} with a few trials unscored")
    return "; ".join(notes)


def cells(row: Row) -> dict[Metric, str]:
    return {
        "pass_rate": amount("pass_rate", row.pass_rate),
        "cost": _cost(row.usage) if row.usage else "",
        "latency": "" if row.latency is None else amount("latency", row.latency),
        "count": amount("count", row.scorecards),
        "trials": amount("trials", row.passed + row.failed),
        "failed": amount("failed", row.failed),
    }


def _cost(usage: Total) -> str:
    floor = "at least " if usage.unpriced_calls and usage.usd is not None else ""
    return floor + amount("cost", cost(usage))
