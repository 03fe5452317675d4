"""A workspace's budget is a meter with two alarms. Nothing here ever stops work."""

from datetime import datetime
from typing import Annotated

from django.utils import timezone
from msgspec import Meta

from everdict.alerts.outbox import Kind, emit
from everdict.errors import NotFound
from everdict.specs import Spec, parse
from everdict.spend import daily, periods
from everdict.spend.models import Budget
from everdict.wording import dollars
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json

THRESHOLDS = (0.8, 1.0)
FOLDS_PER_TICK = 5


Amount = Annotated[float, Meta(ge=1e-9, le=1e9)]


class BudgetSpec(Spec):
    usd: Amount
    period: periods.Unit = "month"


class BudgetChanges(Spec):
    usd: Amount | None = None
    period: periods.Unit | None = None


def of(workspace: Workspace) -> Budget | None:
    return Budget.objects.filter(workspace=workspace).first()


def save(actor: Actor, spec: BudgetSpec) -> Budget:
    actor.require(Role.ADMIN, "set the budget")
    budget, _ = Budget.objects.update_or_create(
        workspace=actor.workspace, defaults={"usd": spec.usd, "period": spec.period, "checked_through": 0}
    )
    check(budget, timezone.now())
    return budget


def change(actor: Actor, changes: BudgetChanges) -> Budget:
    if not (budget := of(actor.workspace)):
        raise NotFound("there is no budget to change. Set one first.")
    return save(actor, parse(BudgetSpec, {"usd": budget.usd, "period": budget.period} | to_json(changes)))


def delete(actor: Actor) -> None:
    actor.require(Role.ADMIN, "remove the budget")
    Budget.objects.filter(workspace=actor.workspace).delete()


def check(budget: Budget, now: datetime) -> None:
    """Alert on the highest threshold that spend has reached, once for each period and amount."""
    period = periods.around(now, budget.period)
    spent = daily.total(budget.workspace, *period).usd or 0.0
    reached = max((share for share in THRESHOLDS if spent >= round(share * budget.usd, 10)), default=None)
    if reached is None:
        return
    emit(
        budget.workspace,
        Kind.BUDGET,
        f'The workspace "{budget.workspace}" has spent {dollars(spent)}, {spent / budget.usd:.0%} of its '
        f"budget of {dollars(budget.usd)} a {budget.period}.\nWork goes on: a budget only measures.",
        {
            "usd": budget.usd,
            "period": budget.period,
            "start": period.start,
            "spent": spent,
            "threshold": reached,
        },
        path="/admin/spend/",
        once=f"budget {budget.usd} {period.first} {period.last} {reached}",
    )


def watch() -> None:
    """The clock's part: fold new charges, and check the budgets if there were any."""
    daily.fold(FOLDS_PER_TICK)
    through = daily.folded_through()
    stale = Budget.objects.filter(checked_through__lt=through)
    if budgets := list(stale.select_related("workspace")):
        for budget in budgets:
            check(budget, timezone.now())
        stale.update(checked_through=through)
