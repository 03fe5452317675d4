import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from everdict import command
from everdict.errors import NotFound
from everdict.specs import parse
from everdict.workspaces import vault
from everdict.workspaces.models import Secret


class Command(command.Command):
    help = "Set, list or delete the workspace's secrets. A value is read from standard input."
    shows_data = True
    creates_workspace = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("set").add_argument("name")
        actions.add_parser("delete").add_argument("name")
        actions.add_parser("list")

    def run(self, **options: Any) -> None:
        actor = self.operator()
        secrets = Secret.objects.filter(workspace=actor.workspace).order_by("name")
        if options["action"] == "set":
            value = getpass("Value: ") if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
            vault.store(actor, parse(vault.SecretSpec, {"id": options["name"], "value": value}))
        elif options["action"] == "delete":
            if not secrets.filter(name=options["name"]).delete()[0]:
                raise NotFound(f'there is no secret "{options["name"]}".')
        else:
            rows = [{"id": secret.name, "updated_at": secret.updated_at} for secret in secrets]
            self.show({"results": rows}, [secret.name for secret in secrets])
