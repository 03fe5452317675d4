from argparse import ArgumentParser
from typing import Any

from everdict import command
from everdict.wording import table, timestamp
from schedules import editing
from schedules.models import Schedule
from schedules.recurrence.zones import zone_named
from schedules.section import SCHEDULES

FIRES_SHOWN = 5


class Command(command.Command):
    help = "List, show, pause, resume or delete schedules."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        actions.add_parser("list", help="every schedule and its next fire (the default)")
        for action, help in (
            ("show", "one schedule and its next fires"),
            ("pause", "stop it firing"),
            ("resume", "let it fire again, from now on"),
            ("delete", "remove it, and keep its runs"),
        ):
            actions.add_parser(action, help=help).add_argument("schedule", metavar="ID_OR_NAME")

    def run(self, **options: Any) -> None:
        actor = self.operator()
        if options["action"] in (None, "list"):
            self._list([SCHEDULES.show(row) for row in SCHEDULES.rows(actor.workspace).order_by("key")])
            return
        schedule = SCHEDULES.get(actor.workspace, options["schedule"])
        if options["action"] != "show":
            {"pause": editing.pause, "resume": editing.resume, "delete": editing.delete}[options["action"]](
                actor, schedule
            )
        shown = SCHEDULES.show(schedule)
        lines = [f"{schedule}: {SCHEDULES.note(schedule)}"]
        if options["action"] == "show":
            lines += [shown["description"], *_next_fires(schedule)]
        self.show(shown, lines)

    def _list(self, shown: list[dict[str, Any]]) -> None:
        rows = [
            [
                row["id"],
                row["kind"],
                row["state"],
                timestamp(row["next_fire_at"]),
                row["description"],
                row["pause_reason"],
            ]
            for row in shown
        ]
        self.show({"results": shown}, table(["ID", "KIND", "STATE", "NEXT FIRE", "TIMING", ""], rows))


def _next_fires(schedule: Schedule) -> list[str]:
    zone = zone_named(schedule.timezone)
    return [f"  {fire.astimezone(zone):%a %Y-%m-%d %H:%M:%S %Z}" for fire in schedule.coming(FIRES_SHOWN)]
