from argparse import ArgumentParser
from typing import Any

from evaluation.comparison import baselines
from evaluation.scorecards import lookup
from everdict import command
from schedules.section import SCHEDULES


class Command(command.Command):
    help = "Show what a schedule's runs are held against, accept a regression, or pin a baseline."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        helps = {
            "show": "list the baseline's scorecards",
            "accept": "take a run as the new normal",
            "pin": "hold every later run against one scorecard",
            "unpin": "return to the rolling baseline",
        }
        for name, purpose in helps.items():
            action = actions.add_parser(name, help=purpose)
            action.add_argument("schedule")
            if name in ("accept", "pin"):
                action.add_argument("scorecard", nargs="?", help="(default: the schedule's latest)")

    def run(self, **options: Any) -> None:
        actor = self.operator()
        schedule = SCHEDULES.get(actor.workspace, options["schedule"])
        scorecard = lookup.find(actor.workspace, name) if (name := options.get("scorecard")) else None
        match options["action"]:
            case "accept":
                found = baselines.accept(actor, schedule, scorecard)
            case "pin":
                found = baselines.pin(
                    actor, schedule, scorecard or lookup.find(actor.workspace, schedule.key)
                )
            case "unpin":
                found = baselines.unpin(actor, schedule)
            case _:
                found = baselines.current(schedule)
        kind = "a pinned baseline:" if found.pinned else "a rolling baseline:"
        lines = [f"{schedule} has {kind if found.scorecards else 'no baseline yet.'}"]
        lines += [f"  {scorecard}" for scorecard in found.scorecards]
        if found.flag:
            lines.append(f"A regression is open. Fix it, or run `everdict baseline accept {schedule.key}`.")
        self.show(found, lines)
