"""What all of Everdict's commands share."""

import os
import sys
from argparse import SUPPRESS, ArgumentParser, _SubParsersAction
from collections.abc import Iterable
from typing import Any

import msgspec
from django.core.management.base import BaseCommand, CommandParser

from everdict import database
from everdict.errors import Refusal
from everdict.wording import printable
from everdict.workspaces.access import Actor, Role, find_workspace, open_workspace


class Command(BaseCommand):
    """Acts as the operator in the workspace named by `--workspace`. A refusal exits with 2."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }
    shows_data = False
    creates_workspace = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        self._add_common(parser)
        return parser

    def _add_common(self, parser: ArgumentParser) -> None:
        """On every level, so that the options may stand before or after an action."""
        parser.add_argument("--workspace", default=SUPPRESS, metavar="NAME", help="(default: default)")
        if self.shows_data:
            parser.add_argument("--json", action="store_true", default=SUPPRESS, help="print JSON")
        for action in parser._actions:
            if isinstance(action, _SubParsersAction):
                for child in set(action.choices.values()):
                    self._add_common(child)

    def handle(self, *args: Any, workspace: str = "default", json: bool = False, **options: Any) -> None:
        self.json, self.workspace_name = json, workspace
        try:
            code = self.run(**options)
        except Refusal as refusal:
            self.warn(f"error: {refusal}")
            code = 2
        except KeyboardInterrupt:
            code = 130
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Or flushing at exit would complain again.
            code = 141
        if code:
            sys.exit(code)

    def run(self, **options: Any) -> int | None:
        """Do the work, and give the exit code."""
        raise NotImplementedError

    def operator(self) -> Actor:
        """Sets up the installation on first use."""
        database.prepare()
        create = self.creates_workspace or self.workspace_name == "default"
        return Actor((open_workspace if create else find_workspace)(self.workspace_name), Role.OPERATOR)

    def say(self, text: str = "") -> None:
        self.stdout.write(printable(text))

    def warn(self, text: str) -> None:
        self.stderr.write(printable(text), style_func=str)

    def show(self, data: object, lines: Iterable[str]) -> None:
        """Print `data` under `--json`, and otherwise `lines`."""
        if self.json:
            self.stdout.write(msgspec.json.format(msgspec.json.encode(data)).decode())
        else:
            self.say("\n".join(lines))
