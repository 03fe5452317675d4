from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import starmap
from typing import Any

from evaluation.comparison import diffs, markdown, text
from evaluation.comparison.diffs import Detailed, Side
from evaluation.scorecards import lookup
from everdict import command
from everdict.errors import Invalid
from everdict.wording import labelled, one_line, table


class Command(command.Command):
    help = (
        "Compare two scorecards, or show the verdict that one got in its schedule. Each is an id, "
        "or a schedule's name for its latest. Exits with 1 for a regression."
    )
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("baseline", nargs="?")
        parser.add_argument("candidate")
        parser.add_argument("--markdown", action="store_true", help="print a comment for a pull request")
        parser.add_argument(
            "--examples", type=int, default=5, metavar="N", help="outputs to show of each kind (default: 5)"
        )

    def run(self, **options: Any) -> int:
        if not 0 <= options["examples"] <= diffs.MAX_EXAMPLES:
            raise Invalid(f"must be from 0 to {diffs.MAX_EXAMPLES}.", "--examples")
        if self.json and options["markdown"]:
            raise Invalid("cannot be combined with --json. Choose one.", "--markdown")
        workspace = self.operator().workspace
        candidate = lookup.find(workspace, options["candidate"])
        baseline = lookup.find(workspace, options["baseline"]) if options["baseline"] else None
        diff = diffs.explain(baseline, candidate, options["examples"])
        if options["markdown"]:
            self.say(markdown.render(candidate, diff))
        else:
            self.show(diff, _lines(diff) if diff else [f"{candidate} {diffs.NO_VERDICT}"])
        return 1 if diff and diff.verdict == "regression" else 0


def _lines(diff: Detailed) -> Iterator[str]:
    yield from text.describe(diff)
    yield from starmap(labelled, text.measures(diff))
    if diff.flaky:
        yield labelled("Flaky", f"{len(diff.flaky):,}")
    if rows := text.shift_rows(diff):
        yield ""
        yield from table(text.SHIFT_COLUMNS, rows)
    for case in diff.examples:
        yield f"\n{case.id} ({case.movement}): {one_line(case.task)}"
        sides = (("before", case.baseline), ("now", case.candidate))
        yield from (f"  {label:<7}{_side(side)}" for label, side in sides if side)


def _side(side: Side) -> str:
    reason = f"\n{'':17}{one_line(side.reason, 160)}" if side.reason else ""
    return f"{side.outcome}: {one_line(side.shown, 160)}{reason}"
