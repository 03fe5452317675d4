from argparse import ArgumentParser
from typing import Annotated, Any

from msgspec import Meta

from everdict import command
from everdict.errors import within
from everdict.specs import parse
from everdict.wording import table, timestamp
from everdict.workspaces.models import Workspace
from schedules import results, runs
from schedules.models import Status
from schedules.section import SCHEDULES

_Limit: Any = Annotated[int, Meta(ge=1, le=10_000)]


class Command(command.Command):
    help = "List, show or cancel runs. Skipped and missed occurrences are listed too, with their reasons."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action")
        listing = actions.add_parser("list", help="the latest runs (the default)")
        listing.add_argument("--schedule", metavar="ID_OR_NAME")
        listing.add_argument("--status", choices=Status.values)
        listing.add_argument("--limit", type=int, default=20, help="(default: %(default)s)")
        actions.add_parser("show", help="one run's result").add_argument("run")
        actions.add_parser("cancel", help="stop a run, and keep what it has measured").add_argument("run")

    def run(self, **options: Any) -> None:
        actor = self.operator()
        if options["action"] in (None, "list"):
            self._list(
                actor.workspace, options.get("schedule"), options.get("status"), options.get("limit", 20)
            )
            return
        run = runs.find(actor.workspace, options["run"])
        if options["action"] == "cancel":
            run = runs.cancel(actor, run)
        self.show(results.show(run), results.summarize(run))

    def _list(self, workspace: Workspace, schedule: str | None, status: str | None, limit: int) -> None:
        found = runs.of(workspace)
        if schedule:
            found = found.filter(schedule=SCHEDULES.get(workspace, schedule, deleted=True))
        if status:
            found = found.filter(status=status)
        with within("--limit"):
            latest = list(found[: parse(_Limit, limit)])
        rows = [
            [
                run.pk,
                run.schedule or run.kind,
                timestamp(run.scheduled_for),
                run.trigger,
                run.status,
                run.reason,
            ]
            for run in latest
        ]
        data = {"results": results.show_all(latest)} if self.json else None
        self.show(data, table(["RUN", "SCHEDULE", "TIME", "TRIGGER", "STATUS", ""], rows))
