from argparse import ArgumentParser
from typing import Any

from evaluation.traces.promotion import PromotionSpec, promote
from evaluation.traces.section import probe
from everdict import command
from everdict.specs import parse
from schedules import runs


class Command(command.Command):
    help = "Check a source, or add a pull's failing traces to a dataset."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("probe", help="check a source's address and credentials").add_argument("source")
        promoting = actions.add_parser(
            "promote", help="make a new dataset version with a run's failing traces"
        )
        promoting.add_argument("run")
        promoting.add_argument("dataset")
        promoting.add_argument(
            "--trace", action="append", metavar="ID", help="only this one; may be repeated"
        )

    def run(self, **options: Any) -> int:
        actor = self.operator()
        if options["action"] == "probe":
            found = probe(actor, options["source"])
            scopes = ", ".join(found.scopes) or "none yet"
            self.show(found, [found.problem or f"The source answers. Its scopes: {scopes}."])
            return 0 if found.ok else 3
        spec = parse(PromotionSpec, {"dataset": options["dataset"], "traces": options["trace"]})
        done = promote(actor, runs.find(actor.workspace, options["run"]), spec)
        counts = f"{done.added:,} added, {done.skipped:,} skipped as repeats or for having no input"
        self.show(done, [f"{done.dataset.id}@{done.dataset.version}: {counts}."])
        if done.warning:
            self.warn(done.warning)
        return 0
