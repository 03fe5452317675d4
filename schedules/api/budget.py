"""/budget. It is here because its forecast needs the schedules."""

from django.utils import timezone

from everdict.api import Call, endpoint, route
from everdict.spend import budgets
from everdict.workspaces.access import Role
from schedules.forecast import Standing, standing


@endpoint(Role.VIEWER)
def show_budget(call: Call) -> Standing:
    """Show spend against the budget, and a forecast for the period from the enabled schedules."""
    return standing(call.workspace, timezone.now())


@endpoint(Role.ADMIN)
def set_budget(call: Call, body: budgets.BudgetSpec) -> Standing:
    """Set the budget. It alerts at 80% and 100%, and never refuses work."""
    budgets.save(call.actor, body)
    return standing(call.workspace, timezone.now())


@endpoint(Role.ADMIN)
def change_budget(call: Call, body: budgets.BudgetChanges) -> Standing:
    """Change the amount or the period."""
    budgets.change(call.actor, body)
    return standing(call.workspace, timezone.now())


@endpoint(Role.ADMIN, 204)
def delete_budget(call: Call) -> None:
    """Remove the budget. Spend is still recorded."""
    budgets.delete(call.actor)


urlpatterns = [route("budget", get=show_budget, put=set_budget, patch=change_budget, delete=delete_budget)]
