from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from evaluation.comparison import diffs, history, text
from evaluation.comparison.models import Review
from evaluation.comparison.rescore import request
from evaluation.comparison.rescore.spec import RescoreRequest
from evaluation.scorecards import lookup
from everdict.specs import parse
from schedules.models import Run, Status
from schedules.run_command import RunCommand


class Command(RunCommand):
    help = (
        "Score a scorecard's stored outputs again, as a new scorecard, without calling the agent. "
        "By default it uses the graders and judges that its schedule has now."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("scorecard", help="a scorecard's id, or a schedule's name for its latest")
        parser.add_argument("--like", metavar="SCORECARD", help="score it the way that this one was")
        parser.add_argument("--judge", dest="judges", action="append", metavar="ID", help="use these judges")
        parser.add_argument("--concurrency", metavar="N", help="calls in flight (default: the original's)")
        parser.add_argument(
            "--without-folders", action="store_true", help="run changed code graders on the output alone"
        )

    def run(self, **options: Any) -> int:
        actor = self.operator()
        asked = parse(RescoreRequest, {name: options[name] for name in RescoreRequest.__struct_fields__})
        source = lookup.find(actor.workspace, options["scorecard"])
        run = self.attend(request.start(actor, source, asked, attended=not settings.CLUSTER))
        if run.status == Status.INCOMPLETE:
            return self.conclude(run, [f"To score only what is left: everdict rescore {run}"])
        return self.conclude(run, _since(run))


def _since(run: Run) -> list[str]:
    """The verdict of the schedule's latest run, if this rescore is what it can be compared with."""
    own = Review.objects.filter(scorecard__run=run).first()
    latest = history.reviews(own.schedule_id).first() if own else None
    diff = diffs.stored(latest.scorecard) if latest else None
    if not latest or not diff or str(run) not in diff.baseline:
        return []
    return [f"With it, the latest run of {latest.schedule} has a verdict:", *text.describe(diff)]
