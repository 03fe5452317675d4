from argparse import ArgumentParser
from typing import Any

from everdict import command
from everdict.wording import table
from everdict.workspaces import keys
from everdict.workspaces.models import GRANTABLE_ROLES, Role


class Command(command.Command):
    help = "Create, list or revoke the workspace's API keys."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="print a new key, and create the workspace if needed")
        create.add_argument(
            "--role", choices=[str(label).lower() for _, label in GRANTABLE_ROLES], default="admin"
        )
        create.add_argument("--name", default="", help="what the key is for")
        actions.add_parser("list")
        actions.add_parser("revoke").add_argument("prefix", help="the key, or its start as `list` shows it")

    def run(self, **options: Any) -> None:
        self.creates_workspace = options["action"] == "create"
        actor = self.operator()
        if options["action"] == "create":
            _, token = keys.create(actor, Role[options["role"].upper()], options["name"])
            self.show({"key": token}, [token])
        elif options["action"] == "revoke":
            keys.revoke(actor, options["prefix"])
        else:
            rows = [
                {
                    "prefix": key.prefix,
                    "role": Role(key.role).name.lower(),
                    "name": key.name,
                    "created_at": key.created_at.isoformat(timespec="seconds"),
                }
                for key in keys.of(actor)
            ]
            header = ["KEY", "ROLE", "NAME", "CREATED"]
            self.show({"results": rows}, table(header, [[*row.values()] for row in rows]))
