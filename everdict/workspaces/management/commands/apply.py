from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from everdict import command
from everdict.wording import table
from everdict.workspaces import projects


class Command(command.Command):
    help = "Register a project file, all or nothing, and arm its schedules."
    shows_data = True
    creates_workspace = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="take over another project's ids")

    def run(self, **options: Any) -> None:
        actor = self.operator()
        saved = projects.register(actor, projects.read(actor, options["file"]), replace=options["replace"])
        rows = [
            {"kind": section.noun, "id": str(item.row), "change": item.change, "note": section.note(item.row)}
            for section, item in saved
        ]
        self.show({"results": rows}, table(["KIND", "ID", "CHANGE", ""], [[*r.values()] for r in rows]))
