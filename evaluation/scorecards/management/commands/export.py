from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from evaluation.scorecards import export, lookup
from everdict import command
from everdict.errors import Invalid
from everdict.wording import printable


class Command(command.Command):
    help = "Write a scorecard's trials as JSONL or CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("scorecard", help="a scorecard's id, or a schedule's name for its latest")
        parser.add_argument("--format", choices=export.MEDIA_TYPES, help="(default: by --output, else jsonl)")
        parser.add_argument("--output", "-o", type=Path, metavar="PATH", help="(default: standard output)")

    def run(self, **options: Any) -> None:
        path: Path | None = options["output"]
        format: export.Format = options["format"] or (
            "csv" if path and path.suffix.lower() == ".csv" else "jsonl"
        )
        pieces = export.pieces(lookup.find(self.operator().workspace, options["scorecard"]), format)
        if path is None:
            for text in map(bytes.decode, pieces):
                self.stdout.write(printable(text) if self.stdout.isatty() else text, ending="")
            return
        try:
            with path.open("wb") as file:
                file.writelines(pieces)
        except OSError as error:
            raise Invalid(f"{path} cannot be written: {error.strerror}.", "--output") from None
