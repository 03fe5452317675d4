from argparse import ArgumentParser
from typing import Any

from evaluation.retention import pruning
from everdict import command
from everdict.errors import Invalid
from everdict.wording import counted


class Command(command.Command):
    help = "Drop the outputs of the workspace's old scorecards for good. Scores and baselines are kept."
    shows_data = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--older-than", type=int, required=True, metavar="DAYS")
        parser.add_argument("--dry-run", action="store_true", help="only count them")

    def run(self, **options: Any) -> None:
        workspace, days, dry = self.operator().workspace, options["older_than"], options["dry_run"]
        if not 0 <= days <= 36500:
            raise Invalid("must be from 0 to 36,500 days.", "--older-than")
        count = pruning.expired(workspace, days).count() if dry else pruning.drop(workspace, days)
        line = f"{'Would drop' if dry else 'Dropped'} the outputs of {counted(count, 'scorecard')}."
        self.show({"scorecards": count, "dry_run": dry}, [line])
