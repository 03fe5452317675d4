"""The home page's answer to "did it move, and is it real"."""

from collections.abc import Iterator

from django.db.models import BooleanField, ExpressionWrapper, F, OuterRef, Q, Subquery

from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.harnesses import HARNESSES
from evaluation.comparison.admin import trend
from evaluation.comparison.models import Review
from everdict.admin.home import Concern, Panel, on_home
from everdict.admin.pages import url
from everdict.admin.visits import Visit
from schedules.section import SCHEDULES

MOST_SHOWN = 12


@on_home
def verdicts(visit: Visit) -> Iterator[Concern | Panel]:
    schedules = SCHEDULES.rows(visit.workspace)
    latest = schedules.annotate(
        latest=Subquery(trend.scored().filter(schedule=OuterRef("pk")).values("pk")[:1])
    )
    reviews = Review.objects.filter(pk__in=latest.values("latest")).annotate(
        open=ExpressionWrapper(Q(flag__isnull=False, accepted=False), BooleanField())
    )
    rows = reviews.order_by("-open", "-answered_at").values(
        *("schedule", "open", "accepted", "verdict", "complete", "answered_at"),
        name=F("schedule__name"),
        key=F("schedule__key"),
        run=F("scorecard__run"),
        rate=F("scorecard__pass_rate"),
        delta=F("stored_diff__delta"),
        reason=F("stored_diff__reason"),
    )
    if not (shown := list(rows[:MOST_SHOWN])):
        have = {section.name: section.rows(visit.workspace).exists() for section in (DATASETS, HARNESSES)}
        yield Panel(10, "results/first_steps.html", have | {"schedules": schedules.exists()})
        return
    for row in shown:
        if row["open"]:
            yield Concern(row["name"], row["reason"], url("diff", row["run"]), severe=True)
    lines = trend.sparklines([row["schedule"] for row in shown])
    yield Panel(
        10, "results/verdicts.html", {"rows": [row | {"trend": lines[row["schedule"]]} for row in shown]}
    )
