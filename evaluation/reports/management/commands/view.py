import re
from argparse import ArgumentParser
from typing import Any, get_args

from django.utils import timezone

from evaluation.reports import tables
from evaluation.reports.figures import run_view
from evaluation.reports.spec import Adjustments, Dimension, Metric, ViewSpec
from evaluation.reports.views import VIEWS
from everdict import command
from everdict.specs import parse
from everdict.wording import table

EVERYTHING = ViewSpec(id="all", dimensions=["schedule", "harness_version"])


class Command(command.Command):
    help = "Run a saved view now. Without an id, show all scorecards by schedule and harness version."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        # Otherwise `--from -30d` reads as two options.
        parser._negative_number_matcher = re.compile(r"-\d")
        parser.add_argument("id", nargs="?")
        parser.add_argument("--by", metavar="A,B", help=f"dimensions: {', '.join(get_args(Dimension))}")
        parser.add_argument("--metric", help=", ".join(get_args(Metric)))
        parser.add_argument("--from", metavar="TIME", help="such as -30d or 2030-01-31")
        parser.add_argument("--to", metavar="TIME")

    def run(self, **options: Any) -> None:
        workspace = self.operator().workspace
        saved = VIEWS.spec(VIEWS.get(workspace, options["id"])) if options["id"] else EVERYTHING
        given = {name: options[name] for name in ("metric", "from", "to")}
        given["dimensions"] = (options["by"] or "").replace(",", " ").split()
        view = parse(Adjustments, given).applied_to(saved)
        result = run_view(workspace, view, timezone.now())
        lines = table(*tables.table(result.dimensions, result.metric, result.rows))
        heading = f"{view.title or view.id}, {result.period.describe(view.zone)}"
        self.show(result, [heading, *(lines if result.rows else ["No scorecard matches."])])
