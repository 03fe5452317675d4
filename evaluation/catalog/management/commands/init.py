import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from everdict import command
from everdict.errors import Conflict, Invalid

STARTER = Path(__file__).parents[2] / "starter"


class Command(command.Command):
    help = "Write a starter project: an agent, a few cases and a nightly schedule."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, default=Path(), help="(default: this one)")

    def run(self, **options: Any) -> None:
        folder: Path = options["folder"]
        files = {folder / file.name.removesuffix(".txt"): file for file in sorted(STARTER.iterdir())}
        if taken := [str(path) for path in files if path.exists()]:
            raise Conflict(f"it would overwrite {', '.join(taken)}. Name another folder: everdict init evals")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path, source in files.items():
                path.write_bytes(source.read_bytes())
        except OSError as error:
            raise Invalid(f"{error.filename} cannot be written: {error.strerror}.") from None
        self.say(f"Wrote {', '.join(map(str, files))}.")
        self.say(f"Next: everdict runschedule {shlex.quote(str(folder / 'everdict.yaml'))}")
