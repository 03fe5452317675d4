"""Where a workspace's money went."""

from collections import defaultdict
from datetime import date

from django.utils import timezone
from msgspec import Struct, structs

from everdict.errors import Invalid
from everdict.spend import budgets, daily, periods
from everdict.spend.ledger import Total
from everdict.workspaces.models import Workspace


class Line(Total, frozen=True):
    id: str = ""


class Breakdown(Struct, frozen=True):
    """`first` and `last` are UTC days, and both count. Days are in order, and all else dearest first."""

    first: date
    last: date
    total: Total
    by_day: list[Line]
    by_schedule: list[Line]
    by_model: list[Line]
    by_agent: list[Line]
    by_judge: list[Line]
    by_report: list[Line]


def break_down(workspace: Workspace, first: date | None = None, last: date | None = None) -> Breakdown:
    """By default over the budget's current period, or this month if there is no budget."""
    budget = budgets.of(workspace)
    period = periods.around(timezone.now(), budget.period if budget else "month")
    last = last or period.last
    first = first or (period.first if period.first <= last else last.replace(day=1))
    if first > last:
        raise Invalid(f"is after the last day, {last}. Give an earlier one.", "from")
    sums: defaultdict[str, defaultdict[str, Total]] = defaultdict(lambda: defaultdict(Total))
    columns = ["day", "model", "purpose", "spender"]
    for (day, model, purpose, spender), total in daily.totals(workspace, first, last, columns).items():
        for dimension, name in (("day", day), ("model", model), (purpose, spender)):
            sums[dimension][name] += total
    for (schedule,), total in daily.totals(workspace, first, last, ["schedule"]).items():
        sums["schedule"][schedule] = total

    def dearest(dimension: str) -> list[Line]:
        return sorted(_lines(sums[dimension]), key=lambda line: (-(line.usd or 0), -line.calls))

    return Breakdown(
        first,
        last,
        sum(sums["day"].values(), Total()),
        _lines(sums["day"]),
        *map(dearest, ("schedule", "model", "agent", "judge", "report")),
    )


def _lines(totals: dict[str, Total]) -> list[Line]:
    return [Line(**structs.asdict(totals[name]), id=name) for name in sorted(totals)]
