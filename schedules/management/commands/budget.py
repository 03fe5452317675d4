from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any, get_args

from django.utils import timezone

from everdict import command
from everdict.specs import parse
from everdict.spend import budgets, periods
from everdict.wording import counted, dollars, table
from schedules import forecast


class Command(command.Command):
    help = (
        "Show spend against the workspace's budget, with a forecast. A budget alerts, and never stops work."
    )
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        setting = actions.add_parser("set", help="set the budget")
        setting.add_argument("usd", metavar="USD")
        setting.add_argument("--period", choices=get_args(periods.Unit), default="month")
        actions.add_parser("delete", help="remove the budget")

    def run(self, **options: Any) -> None:
        actor = self.operator()
        if options["action"] == "set":
            budgets.save(
                actor, parse(budgets.BudgetSpec, {"usd": options["usd"], "period": options["period"]})
            )
        elif options["action"] == "delete":
            budgets.delete(actor)
        standing = forecast.standing(actor.workspace, timezone.now())
        self.show(standing, _describe(standing))


def _describe(standing: forecast.Standing) -> Iterator[str]:
    def share(usd: float) -> str:
        return f", {usd / standing.usd:.0%} of the budget" if standing.usd else ""

    budget = (
        f"{dollars(standing.usd)} a {standing.period}"
        if standing.usd
        else "None. Set one: everdict budget set USD"
    )
    yield f"Budget    {budget}"
    yield f"Spent     {standing.usage} since {standing.start:%Y-%m-%d}{share(standing.spent)}"
    yield f"Forecast  {dollars(standing.forecast)} for the whole {standing.period}{share(standing.forecast)}"
    if count := standing.unpriced_schedules:
        yield f"          It leaves out {counted(count, 'schedule')} that cannot be priced."
    if standing.schedules:
        cells = [
            (each.id, f"{each.runs:,}", "unpriced" if each.usd is None else dollars(each.usd))
            for each in standing.schedules[:20]
        ]
        yield from ("", *table(("SCHEDULE", "RUNS TO COME", "COST"), cells))
