"""The base of the commands that start a run, wait for it and print its result."""

from django.conf import settings

from everdict import command
from schedules import attending, progress_bar, results
from schedules.models import Run, Status
from schedules.targets import TARGETS


class RunCommand(command.Command):
    """Exits with 0 for a complete run, 1 for a regression, 2 for bad input and 3 for any other run."""

    shows_data = True

    def attend(self, run: Run) -> Run:
        with progress_bar.showing(run, TARGETS[run.kind].unit):
            return attending.see_through(run, self.warn)

    def conclude(self, run: Run, advice: list[str]) -> int:
        if run.active:
            how = "The workers carry on with it" if settings.CLUSTER else "All finished calls are stored"
            advice = [f"Interrupted. {how}: the same command continues this run.", *advice]
        self.show(results.show(run), [*results.summarize(run), *advice])
        if self.json:
            for line in advice:
                self.warn(line)
        return 1 if TARGETS[run.kind].regressed(run) else 0 if run.status == Status.SUCCEEDED else 3
