"""Runs a view, and computes all that a report on it says."""

from datetime import datetime, timedelta

from msgspec import Struct, field

from evaluation.reports import cards, movements, trend
from evaluation.reports.matches import match_up
from evaluation.reports.movements import Movement
from evaluation.reports.periods import Period
from evaluation.reports.rows import Card, Row, rows
from evaluation.reports.spec import TIMES, Metric, ViewSpec
from evaluation.reports.trend import Trend
from evaluation.scorecards.models import Scorecard
from everdict.workspaces.models import Workspace

DEFAULT_PERIOD = timedelta(days=7)


class ViewResult(Struct, frozen=True):
    view: str
    start: datetime | None = field(name="from")
    end: datetime = field(name="to")
    dimensions: list[str]
    metric: Metric
    rows: list[Row]

    @property
    def period(self) -> Period:
        return Period(self.start, self.end)


class Figures(Struct, frozen=True):
    view: ViewSpec
    current: ViewResult
    previous: ViewResult | None
    movements: list[Movement]
    changes: list[tuple[Row, Row]]
    """For a metric other than the pass rate: each line in the previous period and in this one."""
    trend: Trend


def run_view(workspace: Workspace, view: ViewSpec, now: datetime) -> ViewResult:
    period = view.period(now)
    return _result(view, period, cards.load(workspace, view, period))


def run_charted(workspace: Workspace, view: ViewSpec, now: datetime) -> tuple[ViewResult, Trend]:
    period = view.period(now)
    found = cards.load(workspace, view, period)
    return _result(view, period, found), trend.follow(view, found)


def compute(workspace: Workspace, view: ViewSpec, now: datetime, *, compare: bool) -> Figures:
    period = view.period(now)
    if compare and period.start is None:
        period = Period(period.end - DEFAULT_PERIOD, period.end)
    current = cards.load(workspace, view, period)
    previous = cards.load(workspace, view, period.previous()) if compare else []
    matches = list(match_up(view.columns, current, previous))
    return Figures(
        view=view,
        current=_result(view, period, current),
        previous=_result(view, period.previous(), previous) if compare else None,
        movements=movements.measure(matches, view.split, lambda card: Scorecard(pk=card.pk).tally()),
        changes=_changes(view, previous, current) if view.metric != "pass_rate" else [],
        trend=trend.follow(view, previous + current),
    )


def _result(view: ViewSpec, period: Period, found: list[Card]) -> ViewResult:
    columns = view.columns
    return ViewResult(view.id, period.start, period.end, columns, view.metric, rows(view, found, columns))


def _changes(view: ViewSpec, previous: list[Card], current: list[Card]) -> list[tuple[Row, Row]]:
    columns = [column for column in view.columns if column not in TIMES]
    before, now = (
        {tuple(row.key.values()): row for row in rows(view, side, columns) if row.value is not None}
        for side in (previous, current)
    )
    pairs = [(before[key], row) for key, row in now.items() if key in before]
    return sorted(pairs, key=lambda pair: -abs((pair[1].value or 0) - (pair[0].value or 0)))
