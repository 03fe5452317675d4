from argparse import ArgumentParser
from typing import Any

from everdict import command
from everdict.alerts import courier, operations
from everdict.alerts.section import ALERTS
from everdict.wording import table
from everdict.workspaces.access import Actor

LATEST = 20


class Command(command.Command):
    help = "List and test the workspace's alerts, and see what was sent to them."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list", help="the alerts")
        actions.add_parser("events", help="the latest events, and how their delivery went")
        actions.add_parser("flush", help="send what is waiting, now")
        actions.add_parser("test", help="send a test message").add_argument("id")
        actions.add_parser("key", help="print a webhook's signing key").add_argument("id")
        actions.add_parser("delete", help="delete an alert").add_argument("id")

    def run(self, **options: Any) -> int | None:
        actor = self.operator()
        match options["action"]:
            case "list":
                self._list(actor)
            case "events":
                self._events(actor)
            case "flush":
                left = courier.flush(actor.workspace)
                errors = {delivery.alert.name: delivery.error for delivery in left}
                lines = [f"{name}: {error}" for name, error in errors.items()]
                self.show({"waiting": errors}, lines or ["Nothing is waiting."])
                return 3 if left else 0
            case "test":
                probe = operations.send_test(actor, ALERTS.get(actor.workspace, options["id"]))
                self.show(probe, [probe.error or "Delivered."])
                return 0 if probe.delivered else 3
            case "key":
                key = operations.signing_key(actor, ALERTS.get(actor.workspace, options["id"]))
                self.show({"key": key}, [key])
            case "delete":
                ALERTS.delete(actor, ALERTS.get(actor.workspace, options["id"]))
        return None

    def _list(self, actor: Actor) -> None:
        rows = list(ALERTS.rows(actor.workspace).order_by("name"))
        cells = []
        for row, spec in zip(rows, map(ALERTS.spec, rows), strict=True):
            gets = (
                f"a heartbeat every {spec.heartbeat:g} s"
                if spec.heartbeat
                else ", ".join(spec.kinds or ["all"])
            )
            cells.append((row.name, spec.url or spec.url_secret or f"${spec.url_env}", gets, row.beat_error))
        self.show({"results": list(map(ALERTS.show, rows))}, table(("ID", "ADDRESS", "GETS", ""), cells))

    def _events(self, actor: Actor) -> None:
        shown = [operations.show(event) for event in operations.events(actor.workspace)[:LATEST]]
        cells = [
            (
                f"{event.data['at']:%Y-%m-%d %H:%M}Z",
                event.kind,
                ", ".join(f"{each.alert}: {each.status}" for each in event.deliveries),
                event.message,
            )
            for event in shown
        ]
        self.show({"results": shown}, table(("WHEN", "KIND", "DELIVERIES", "MESSAGE"), cells))
