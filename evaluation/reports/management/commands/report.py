from argparse import ArgumentParser
from typing import Any

from evaluation.reports import library, page
from everdict import command
from everdict.wording import table

LISTED = 50


class Command(command.Command):
    help = "List the latest reports, or print one. `runschedule` writes one now."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("list")
        show = actions.add_parser("show")
        show.add_argument("id")
        show.add_argument("--html", action="store_true", help="print a page instead of Markdown")

    def run(self, **options: Any) -> None:
        workspace = self.operator().workspace
        if options["action"] == "list":
            found = list(map(library.listed, library.of(workspace)[:LISTED]))
            rows = [
                (each.id, f"{each.created_at:%Y-%m-%d %H:%M}Z", each.view, each.headline) for each in found
            ]
            self.show({"results": found}, table(("Id", "Written", "View", "Headline"), rows))
        else:
            report = library.find(workspace, options["id"])
            text = page.whole(report.title, report.html) if options["html"] else report.markdown
            self.show(library.show(report), [text.rstrip()])
