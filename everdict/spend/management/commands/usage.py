from argparse import ArgumentParser
from datetime import date
from typing import Any

from everdict import command
from everdict.spend.breakdown import Line, break_down
from everdict.wording import dollars, table

DIMENSIONS = ("day", "schedule", "model", "agent", "judge", "report")
SHOWN = 31


class Command(command.Command):
    help = "Show spend by day, schedule, model, agent and judge. By default over the budget's period."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--from", dest="first", type=day, metavar="YYYY-MM-DD", help="the first UTC day")
        parser.add_argument("--to", dest="last", type=day, metavar="YYYY-MM-DD", help="the last UTC day")

    def run(self, **options: Any) -> None:
        usage = break_down(self.operator().workspace, options["first"], options["last"])
        lines = [f"{usage.first} to {usage.last}: {usage.total}"]
        for dimension in DIMENSIONS:
            if rows := getattr(usage, f"by_{dimension}"):
                header = (dimension.upper(), "CALLS", "TOKENS IN", "TOKENS OUT", "COST")
                lines += ["", *table(header, map(_cells, rows[:SHOWN]))]
                if len(rows) > SHOWN:
                    lines.append(f"… and {len(rows) - SHOWN:,} more, which --json lists.")
        self.show(usage, lines)


def day(text: str) -> date:
    """argparse names this function in its error message."""
    return date.fromisoformat(text)


def _cells(line: Line) -> tuple[str, ...]:
    cost = "unpriced" if line.usd is None else dollars(line.usd)
    if line.usd is not None and line.unpriced_calls:
        cost += f" and {line.unpriced_calls:,} unpriced calls"
    return (line.id or "(none)", f"{line.calls:,}", f"{line.input_tokens:,}", f"{line.output_tokens:,}", cost)
