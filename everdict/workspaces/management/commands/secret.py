import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from everdict import command
from everdict.specs import parse
from everdict.workspaces import vault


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
        if options["action"] == "set":
            value = getpass("Value: ") if sys.stdin.isatty() else sys.stdin.read().rstrip("\r\n")
            vault.store(actor, parse(vault.SecretSpec, {"id": options["name"], "value": value}))
        elif options["action"] == "delete":
            vault.find(actor, options["name"]).delete()
        else:
            secrets = vault.of(actor)
            rows = [{"id": secret.name, "updated_at": secret.updated_at} for secret in secrets]
            self.show({"results": rows}, [secret.name for secret in secrets])
