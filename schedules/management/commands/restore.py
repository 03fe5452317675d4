from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from everdict import command
from everdict.backups.restoring import restore
from everdict.errors import Conflict, Invalid
from schedules import presence
from schedules.engine import leases
from schedules.models import Lease, Presence


class Command(command.Command):
    help = "Restore a backup, from either kind of database, into this installation. Stop the service first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--replace", action="store_true", help="discard the data of every workspace here")

    def run(self, **options: Any) -> None:
        if self.workspace_name != "default":
            raise Invalid(
                "cannot be restored alone: a backup replaces them all. Leave this out.", "--workspace"
            )
        contents, kept = restore(options["path"], replace=options["replace"], guard=_refuse_while_running)
        # These speak of the processes that were running when the backup was made.
        Presence.objects.all().delete()
        Lease.objects.update(expires_at=contents.made_at)
        self.say(f"Restored {contents}, as of {contents.made_at.isoformat(timespec='seconds')}.")
        if kept:
            self.say(f"The agents' homes that were here are now in {kept}.")
        self.say("Schedules fire again once a clock runs here. Do not run the original as well.")


def _refuse_while_running() -> None:
    running = [row.name for part in Presence.Part for row in presence.live(part)]
    running += [f"run {lease.run_id}" for lease in leases.survey(Lease.objects.all())[0]]
    if running:
        raise Conflict(f"this installation is running ({', '.join(running[:3])}). Stop it first.")
