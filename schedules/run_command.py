"""The base of the commands that start a run, wait for it and print its result."""

from django.conf import settings
from django.utils import timezone

from everdict import command
from everdict.alerts import courier
from everdict.spend import budgets
from everdict.workspaces.models import Workspace
from schedules import attending, progress_bar, results
from schedules.models import Run, Status
from schedules.targets import TARGETS


class RunCommand(command.Command):
    """Exits with 0 for a complete run, 1 for a regression, 2 for bad input and 3 for any other run."""

    shows_data = True

    def attend(self, run: Run) -> Run:
        """Wait for the run, and for any that it starts to settle its result."""
        run = self._see_through(run)
        if following := _unsettled(run):
            self.warn("The drop is borderline. Running once more to confirm it.")
            self._see_through(following)
        return Run.objects.get(pk=run.pk)

    def conclude(self, run: Run, advice: list[str]) -> int:
        if interrupted := run.active or bool(_unsettled(run)):
            how = "The workers carry on with it" if settings.CLUSTER else "All finished calls are stored"
            advice = [f"Interrupted. {how}: the same command continues this run.", *advice]
        self.show(results.show(run), [*results.summarize(run), *advice])
        if self.json:
            for line in advice:
                self.warn(line)
        if interrupted:
            return 3
        self._deliver_alerts(run.workspace)
        return 1 if TARGETS[run.kind].regressed(run) else 0 if run.status == Status.SUCCEEDED else 3

    def _see_through(self, run: Run) -> Run:
        with progress_bar.showing(run, TARGETS[run.kind].unit):
            return attending.see_through(run, self.warn)

    def _deliver_alerts(self, workspace: Workspace) -> None:
        """There may be no clock to do it."""
        if budget := budgets.of(workspace):
            budgets.check(budget, timezone.now())
        for delivery in courier.flush(workspace):
            self.warn(f'The alert "{delivery.alert}" is still waiting to be delivered. {delivery.error}')


def _unsettled(run: Run) -> Run | None:
    following = None if run.active else TARGETS[run.kind].follow_up(run)
    return following if following and following.active else None
