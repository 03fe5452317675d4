"""Views and reports as users write them."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, field
from msgspec.structs import replace

from evaluation.reports import periods
from everdict.errors import Invalid, within
from everdict.specs import EntrySpec, Id, Ref, Spec
from schedules.recurrence.zones import zone_named

Dimension = Literal[
    "dataset",
    "dataset_version",
    "harness",
    "harness_version",
    "model",
    "judge",
    "source",
    "schedule",
    "trigger",
    "tag",
    "day",
    "week",
    "month",
]
Metric = Literal["pass_rate", "cost", "latency", "count", "trials", "failed"]

TIMES = ("day", "week", "month")

Dimensions = Annotated[list[Dimension], Meta(max_length=6)]
Word = Annotated[str, Meta(min_length=1, max_length=250)]
Values = Word | Annotated[list[Word], Meta(max_length=200)]


class Filters(Spec):
    """A scorecard has to match one of the values of every filter that is given."""

    dataset: Values = []
    dataset_version: Values = []
    harness: Values = []
    harness_version: Values = []
    model: Values = []
    judge: Values = []
    source: Values = []
    schedule: Values = []
    trigger: Values = []
    tag: Values = []
    start: Word | None = field(default=None, name="from")
    end: Word | None = field(default=None, name="to")

    def wanted(self) -> dict[str, set[str]]:
        given = {name: getattr(self, name) for name in self.__struct_fields__ if name not in ("start", "end")}
        return {name: {one} if isinstance(one, str) else set(one) for name, one in given.items() if one}


class ViewSpec(EntrySpec):
    title: Annotated[str, Meta(max_length=200)] = ""
    filters: Filters = Filters()
    dimensions: Dimensions = []
    metric: Metric = "pass_rate"
    timezone: Annotated[str, Meta(max_length=64)] = "UTC"

    def __post_init__(self) -> None:
        if "tag" in self.columns and "judge" in self.columns:
            raise Invalid("a judge's rate is not kept per tag. Use one view for each.", "dimensions")
        if self.metric in ("cost", "latency") and "tag" in self.columns:
            raise Invalid(f"{self.metric} is not kept per tag. Choose another metric, or no tag.", "metric")
        if self.metric == "latency" and "judge" in self.columns:
            raise Invalid("latency is not kept per judge. Choose another metric.", "metric")

    @property
    def columns(self) -> list[str]:
        """A case may carry several tags, so the tags of a filter each get their own row."""
        return list(dict.fromkeys([*self.dimensions, "tag"] if self.filters.tag else self.dimensions))

    @property
    def split(self) -> str | None:
        """The dimension that divides each scorecard, where the others only sort them."""
        return next((column for column in self.columns if column in ("tag", "judge")), None)

    @property
    def zone(self) -> ZoneInfo:
        return zone_named(self.timezone)

    def period(self, now: datetime) -> periods.Period:
        zone = self.zone
        with within("filters"):
            return periods.resolve(self.filters.start, self.filters.end, now, zone)


class Adjustments(Spec):
    """What to change in a view for one look at it."""

    dimensions: Dimensions = []
    metric: Metric | None = None
    start: Word | None = field(default=None, name="from")
    end: Word | None = field(default=None, name="to")

    def applied_to(self, view: ViewSpec) -> ViewSpec:
        filters = replace(
            view.filters, start=self.start or view.filters.start, end=self.end or view.filters.end
        )
        dimensions, metric = self.dimensions or view.dimensions, self.metric or view.metric
        return replace(view, filters=filters, dimensions=dimensions, metric=metric)


class ReportSpec(Spec):
    """Only with a `model` is anything paid for."""

    view: Id
    compare: Literal["previous-period"] | None = None
    instructions: Annotated[str, Meta(max_length=20_000)] = ""
    model: Id | Ref | None = None
