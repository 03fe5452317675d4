"""Spend against the budget, with the forecast that the schedules imply."""

from collections.abc import Iterator
from datetime import timedelta

from django.http import HttpResponse
from django.utils import timezone

from everdict.admin.forms import Layout, SpecForm
from everdict.admin.home import Concern, Panel, on_home
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from everdict.charts import Point, Series, line_chart
from everdict.specs import parse
from everdict.spend import budgets
from everdict.spend.breakdown import break_down
from everdict.wording import dollars
from everdict.workspaces.access import Role
from schedules import forecast

DAYS = 30
MOST_LINES = 10

menu("Workspace", 20, "Spend", "payments", "spend")


@page("spend/", "spend")
def show_spend(visit: Visit) -> HttpResponse | Done:
    now = timezone.now()
    standing = forecast.standing(visit.workspace, now)
    layout = Layout({"": ("usd", "period")}, {"usd": "It alerts at 80% and 100%, and never stops work."})
    form = SpecForm(visit, budgets.BudgetSpec, layout, {"usd": standing.usd, "period": standing.period})
    if form.attempt(lambda written: budgets.save(visit.actor, parse(budgets.BudgetSpec, written))):
        return Done("The budget was saved.", url("spend"))
    days = [now.date() - timedelta(days=back) for back in reversed(range(DAYS))]
    spent = break_down(visit.workspace, days[0], days[-1])
    by_day = {str(line.id): line for line in spent.by_day}
    # A day of only unpriced calls is a gap, and a day without calls cost nothing.
    amounts = [by_day[str(day)].usd if str(day) in by_day else 0.0 for day in days]
    series = Series("", [None if usd is None else Point(usd) for usd in amounts])
    parts = {
        name: getattr(spent, f"by_{name}")[:MOST_LINES] for name in ("schedule", "model", "agent", "judge")
    }
    return render(
        visit,
        "schedules/spend.html",
        "Spend",
        standing=standing,
        form=form,
        chart=line_chart("Spend by day", [f"{day:%b %d}" for day in days], [series], "${:,g}".format),
        total=spent.total,
        parts=[(name, lines) for name, lines in parts.items() if lines],
    )


@action("spend/budget/delete/", "budget-delete", Role.ADMIN)
def delete_budget(visit: Visit) -> Done:
    budgets.delete(visit.actor)
    return Done("The budget was removed.")


@on_home
def against_budget(visit: Visit) -> Iterator[Concern | Panel]:
    standing = forecast.standing(visit.workspace, timezone.now())
    if standing.usd and standing.forecast > standing.usd:
        over = standing.spent > standing.usd
        amount = (
            f"{dollars(standing.spent)} is spent" if over else f"{dollars(standing.forecast)} is forecast"
        )
        yield Concern(
            "Budget", f"{amount} this {standing.period}, of {dollars(standing.usd)}.", url("spend"), over
        )
    yield Panel(30, "schedules/spend_panel.html", {"standing": standing})
