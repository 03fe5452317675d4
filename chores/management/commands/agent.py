from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chores.terminal import agents, chat, editing, running
from chores.terminal.console import Console
from everdict import command


class Command(command.Command):
    help = "Manage an agent: its directories, its chores and its drivers. Or talk to it."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agent", metavar="NAME")
        top = parser.add_subparsers(dest="action", required=True)
        _action(top, "home", agents.home, "print the folder that holds chores/ and agent.too")
        start = _action(top, "start", agents.start, "turn drivers on")
        start.add_argument("--enable", default="chat", metavar="chat,chore", help="(default: chat)")
        _action(top, "stop", agents.stop, "turn all drivers off")
        talk = _action(top, "chat", chat.chat, "talk to the agent")
        talk.add_argument("message", nargs="*", help="(default: each line of standard input)")
        talk.add_argument("--session", metavar="ID", help="continue this session")
        _add_grants(top.add_parser("workspace", help="the directories that it may use"))
        _add_chores(top.add_parser("chore", help="its chores"))

    def run(self, **options: Any) -> int | None:
        code: int | None = options["act"](Console(self, self.operator(), Namespace(**options)))
        return code


def _action(actions: Any, name: str, act: Callable[[Console], int | None], purpose: str) -> ArgumentParser:
    parser: ArgumentParser = actions.add_parser(name, help=purpose, description=purpose)
    parser.set_defaults(act=act)
    return parser


def _add_grants(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="step", required=True)
    add = _action(actions, "add", agents.grant, "grant a directory, read-only unless --writable")
    add.add_argument("path", type=Path)
    add.add_argument("--name", help="the agent knows it as NAME:// (default: the folder's name)")
    add.add_argument("--writable", action="store_true")
    _action(actions, "list", agents.list_grants, "list the directories")
    _action(actions, "remove", agents.revoke, "take a directory back").add_argument("name")


def _add_chores(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="step", required=True)
    listing = _action(actions, "list", running.list_chores, "list the chores")
    listing.add_argument("--all", action="store_true", help="include deleted ones")
    named = {
        "new": _action(actions, "new", editing.new, "write a chore in $EDITOR"),
        "edit": _action(actions, "edit", editing.edit, "change a chore in $EDITOR"),
        "delete": _action(actions, "delete", editing.delete, "delete a chore, and keep its history"),
        "run": _action(actions, "run", running.run, "ask for a run now"),
        "cancel": _action(actions, "cancel", running.cancel, "cancel its pending and running work"),
        "runs": _action(actions, "runs", running.list_runs, "list its latest runs"),
        "thread": _action(actions, "thread", running.thread, "print what was said and done in its runs"),
    }
    for each in named.values():
        each.add_argument("name", metavar="CHORE")
    for name in ("new", "edit"):
        named[name].add_argument("--file", type=Path, help="take this file in place of opening an editor")
    for name in ("run", "thread"):
        named[name].add_argument("--follow", action="store_true", help="print the run live until it ends")
    for name, usual in (("runs", 20), ("thread", 1)):
        named[name].add_argument(
            "--limit", type=_count, default=usual, help=f"how many runs (default: {usual})"
        )


def _count(text: str) -> int:
    return min(max(int(text), 1), 10_000)
