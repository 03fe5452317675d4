from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from everdict import command
from everdict.backups.saving import back_up


class Command(command.Command):
    help = "Save every workspace, the key and the agents' homes in one file. The service may keep running."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", nargs="?", type=Path, default=Path(), help="a new file, or a folder")

    def run(self, **options: Any) -> None:
        path: Path = options["path"]
        if path.is_dir():
            path /= f"everdict-{timezone.now():%Y%m%d-%H%M%S}.zip"
        contents = back_up(path)
        self.show(
            {"path": str(path.resolve()), "rows": contents.rows, "files": contents.files},
            [
                f"Saved every workspace in {path}: {contents}.",
                "It holds the key to your secrets: keep it as safe as them.",
            ],
        )
