"""What schedules will cost, and so how a workspace stands against its budget."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from django.db.models import OuterRef, Subquery
from msgspec import Struct

from everdict.errors import Refusal
from everdict.specs import digest
from everdict.spend import budgets, daily, ledger, periods
from everdict.spend.ledger import Total
from everdict.spend.models import Charge
from everdict.workspaces.models import Workspace
from schedules.models import Run, Schedule, Status
from schedules.recurrence import Recurrence
from schedules.targets import TARGETS, Estimate

MONTH = timedelta(days=30)
LISTED = 100

_INSTANT = timedelta(microseconds=1)
_NEEDED = (
    *("key", "kind", "payload", "max_usd", "cron", "rrule", "at", "timezone", "anchor"),
    *("start", "end", "max_runs", "runs_fired"),
)


class Monthly(Struct, frozen=True):
    runs: int
    calls: int
    usd: float | None


class Quote(Estimate, frozen=True):
    """`per_month` is for the next 30 days, and is None for a schedule that would not fire in them."""

    per_month: Monthly | None = None


class Outlook(Struct, frozen=True):
    """One schedule's runs in the rest of the period. `usd` is None when they cannot be priced."""

    id: str
    runs: int
    usd: float | None


class Standing(Struct, frozen=True):
    """`usd` is the budget, if there is one. `forecast` is `spent` plus all that can be priced of what is
    still to come, and `schedules` are the dearest hundred of those that add to it.
    """

    usd: float | None
    period: periods.Unit
    start: datetime
    end: datetime
    spent: float
    usage: Total
    forecast: float
    schedules: list[Outlook]
    unpriced_schedules: int


def quote(schedule: Schedule, now: datetime) -> Quote:
    """As if the schedule were armed and enabled."""
    each = _estimate(schedule.workspace, schedule)
    if not each.calls and (
        last := schedule.runs.filter(status=Status.SUCCEEDED).order_by("created_at").last()
    ):
        paid = ledger.total(Charge.objects.filter(run_id=last.pk))
        each = Estimate(paid.calls, paid.usd, "That is what its last run took.")
    runs = _fires(schedule, now, now + MONTH)
    month = Monthly(runs, runs * each.calls, _times(runs, each.usd)) if runs else None
    return Quote(each.calls, each.usd, each.basis, month)


def standing(workspace: Workspace, now: datetime) -> Standing:
    budget = budgets.of(workspace)
    unit: Any = budget.period if budget else "month"
    period = periods.around(now, unit)
    usage = daily.total(workspace, *period)
    ahead = _ahead(workspace, now, period.end - _INSTANT)
    ahead.sort(key=lambda outlook: (-(outlook.usd or 0), outlook.id))
    return Standing(
        budget.usd if budget else None,
        unit,
        period.start,
        period.end,
        usage.usd or 0.0,
        usage,
        round(sum((outlook.usd or 0 for outlook in ahead), usage.usd or 0.0), 10),
        ahead[:LISTED],
        sum(outlook.usd is None for outlook in ahead),
    )


def _ahead(workspace: Workspace, now: datetime, until: datetime) -> list[Outlook]:
    """A run is taken to cost what the last one like it did. Its target is asked only if there was none."""
    alike = Run.objects.filter(schedule=OuterRef("pk"), payload=OuterRef("payload"), healthy=True, usd__gt=0)
    schedules = Schedule.objects.filter(workspace=workspace, next_fire_at__lte=until).annotate(
        last_usd=Subquery(alike.order_by("-created_at").values("usd")[:1])
    )
    estimated: dict[str, float | None] = {}
    ahead = []
    for schedule in schedules.only(*_NEEDED):
        if not (runs := _fires(schedule, now, until)):
            continue
        if (usd := schedule.last_usd) is None:
            if (key := digest([schedule.kind, schedule.payload])) not in estimated:
                estimated[key] = _estimate(workspace, schedule).usd
            usd = estimated[key]
        if usd is not None and schedule.max_usd is not None:
            usd = min(usd, schedule.max_usd)
        ahead.append(Outlook(schedule.key, runs, _times(runs, usd)))
    return ahead


def _estimate(workspace: Workspace, schedule: Schedule) -> Estimate:
    target = TARGETS[schedule.kind]
    try:
        return target.estimate(workspace, target.payload(schedule.payload))
    except Refusal as refusal:
        return Estimate(basis=f"It cannot be estimated: {refusal}")


def _fires(schedule: Schedule, after: datetime, until: datetime) -> int:
    after = max(after, schedule.start - _INSTANT) if schedule.start else after
    until = min(until, schedule.end or until)
    if after >= until:
        return 0
    # Only an RRULE's phase depends on its anchor, so that cron schedules with one timing are counted once.
    anchor = schedule.anchor if schedule.rrule else after
    timing = Recurrence(schedule.cron, schedule.rrule, schedule.at, schedule.timezone, anchor=anchor)
    fires = _count(timing, after, until)
    return fires if schedule.max_runs is None else min(fires, max(schedule.max_runs - schedule.runs_fired, 0))


@lru_cache(maxsize=2048)
def _count(timing: Recurrence, after: datetime, until: datetime) -> int:
    return timing.tally(after, until).fires


def _times(runs: int, usd: float | None) -> float | None:
    return None if usd is None else round(runs * usd, 10)
