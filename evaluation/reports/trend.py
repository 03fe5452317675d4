"""A view's metric over time, and the charts of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from msgspec import Struct

from evaluation.reports import tables
from evaluation.reports.rows import Card, rows
from evaluation.reports.spec import TIMES, Metric, ViewSpec
from everdict.charts import COLOURS, Point, Series, line_chart
from everdict.wording import one_line

_BLOCKS = "▁▂▃▄▅▆▇█"
_TEXT_POINTS = 62


class Trend(Struct, frozen=True):
    title: str
    metric: Metric
    labels: list[str]
    series: list[Series]


def follow(view: ViewSpec, cards: Sequence[Card]) -> Trend:
    """By the view's finest unit of time, or else by day, or by scorecard until there are a few days."""
    step = next((column for column in TIMES if column in view.columns), "day")
    if step not in view.columns and len({card.labels["day"] for card in cards}) < 3:
        step, zone = "scorecard", view.zone
        cards = [
            replace(card, labels=card.labels | {step: f"#{number} {card.at.astimezone(zone):%m-%d %H:%M}"})
            for number, card in enumerate(cards, 1)
        ]
    labels = list(dict.fromkeys(str(card.labels[step]) for card in cards))
    lines: dict[str, dict[str | None, Point]] = defaultdict(dict)
    for row in rows(view, cards, [step, *(column for column in view.columns if column not in TIMES)]):
        label = row.key.pop(step)
        if row.value is not None:
            lines[tables.name(row)][label] = Point(row.value, partial=bool(row.partial))
    title = f"{tables.NAMES[view.metric]} by {step}"
    if len(lines) > len(COLOURS):
        title += f", for the latest {len(COLOURS)} of {len(lines):,} lines"
    shown = list(lines.items())[-len(COLOURS) :]
    return Trend(
        title, view.metric, labels, [Series(name, list(map(line.get, labels))) for name, line in shown]
    )


def svg(trend: Trend) -> str:
    return line_chart(trend.title, trend.labels, trend.series, partial(tables.amount, trend.metric))


def text(trend: Trend) -> Iterator[str]:
    """The latest points as blocks, all on one scale. A dot stands where nothing was measured."""
    lines = {one_line(one.name, 40): one.points[-_TEXT_POINTS:] for one in trend.series}
    values = [point.value for points in lines.values() for point in points if point] or [0.0]
    low, high, width = min(values), max(values), max(map(len, lines), default=0)

    def block(point: Point) -> str:
        return _BLOCKS[round(7 * (point.value - low) / (high - low)) if high > low else 3]

    for name, points in lines.items():
        yield f"{name:<{width}}  {''.join(block(point) if point else '·' for point in points)}"
    scale = (
        f"{_BLOCKS[0]} {tables.amount(trend.metric, low)}, {_BLOCKS[-1]} {tables.amount(trend.metric, high)}"
    )
    scale = scale if high > low else f"all {tables.amount(trend.metric, low)}"
    yield f"{trend.labels[-_TEXT_POINTS:][0]} to {trend.labels[-1]}; {scale}"
