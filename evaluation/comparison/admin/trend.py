"""A schedule's pass rates over time."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber

from evaluation.comparison.models import Review
from everdict.admin.pages import url
from everdict.charts import Point, Series, line_chart, sparkline

MOST_POINTS = 40
MOST_SPARKS = 20


def scored() -> QuerySet[Review]:
    return Review.objects.filter(scorecard__pass_rate__isnull=False).order_by("-answered_at", "-pk")


def chart(schedule_id: int, until: datetime | None = None) -> str:
    """Empty until there are two runs."""
    reviews = scored().filter(schedule=schedule_id)
    rows = (reviews.filter(answered_at__lte=until) if until else reviews).values(
        *("answered_at", "verdict", "complete"),
        rate=F("scorecard__pass_rate"),
        run=F("scorecard__run"),
        pins=F("scorecard__run__pins"),
        baseline=F("stored_diff__baseline_rate"),
        interval=F("stored_diff__interval"),
    )
    runs = list(rows[:MOST_POINTS])[::-1]
    if len(runs) < 2:
        return ""
    points = [
        Point(
            run["rate"],
            band=_noise(run),
            link=url("scorecard", run["run"]),
            mark=_changed(before["pins"], run["pins"]),
            alarm=run["verdict"] == "regression",
            partial=not run["complete"],
        )
        for before, run in zip([runs[0], *runs], runs, strict=False)
    ]
    days = (runs[-1]["answered_at"] - runs[0]["answered_at"]).days
    style = "%b %d" if days > 2 else "%b %d %H:%M" if days else "%H:%M:%S"
    labels = [run["answered_at"].strftime(style) for run in runs]
    return line_chart("Pass rate by run", labels, [Series("", points)], lambda rate: f"{rate * 100:.3g}%")


def sparklines(schedule_ids: Sequence[int]) -> dict[int, str]:
    place = Window(RowNumber(), partition_by="schedule", order_by=("-answered_at", "-pk"))
    latest = scored().filter(schedule__in=schedule_ids).annotate(place=place).filter(place__lte=MOST_SPARKS)
    lines: dict[int, list[Point]] = defaultdict(list)
    for schedule, rate, verdict, complete in latest.values_list(
        "schedule", "scorecard__pass_rate", "verdict", "complete"
    ):
        lines[schedule].insert(0, Point(rate or 0, alarm=verdict == "regression", partial=not complete))
    return {schedule: sparkline("Pass rate by run", points) for schedule, points in lines.items()}


def _noise(run: dict[str, Any]) -> tuple[float, float] | None:
    """Where the run could have landed with no change: its baseline, give or take the diff's margin."""
    if not run["interval"] or run["baseline"] is None:
        return None
    margin = (run["interval"][1] - run["interval"][0]) / 2
    return max(run["baseline"] - margin, 0), min(run["baseline"] + margin, 1)


def _changed(before: dict[str, Any], now: dict[str, Any]) -> str:
    def version(name: str) -> str:
        return f"{name} {now[name]['version']}" if name in ("harness", "dataset") and name in now else name

    names = ("harness", "dataset", "judges", "models")
    return ", ".join(version(name) for name in names if before.get(name) != now.get(name))
