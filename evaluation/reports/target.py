"""The `report` payload: a view, run again and written up."""

from typing import Any

from django.db.models import Prefetch

from evaluation.reports.models import Report
from evaluation.reports.spec import ReportSpec
from evaluation.reports.views import VIEWS
from everdict.providers.prices import rates_for
from everdict.providers.section import MODELS
from everdict.providers.supplies import pin_models
from everdict.spend.usage import Usage
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json
from schedules.models import Run
from schedules.targets import Estimate, Loader, Outcome, Plan, Target, Work

_USUAL_CALL = Usage(input_tokens=2000, output_tokens=500)


class ReportTarget(Target[ReportSpec]):
    """Imports its steps late, so that commands which write no report start without them."""

    kind = "report"
    payload_type = ReportSpec

    def check(self, workspace: Workspace, payload: ReportSpec) -> None:
        VIEWS.resolve(workspace, payload.view, "view")
        if payload.model:
            MODELS.resolve(workspace, payload.model, "model")

    def estimate(self, workspace: Workspace, payload: ReportSpec) -> Estimate:
        if payload.model is None:
            return Estimate(0, 0.0, "Without a model, a report calls nothing.")
        model = MODELS.spec(MODELS.resolve(workspace, payload.model, "model"))
        rates = rates_for(model)
        return Estimate(1, rates.cost(_USUAL_CALL) if rates else None, "From the size of a usual narrative.")

    def pin(self, workspace: Workspace, payload: ReportSpec) -> dict[str, Any]:
        return {
            "view": VIEWS.resolve(workspace, payload.view, "view").spec,
            "report": to_json(payload),
            "models": pin_models(workspace, [payload.model] if payload.model else []),
        }

    def plan(self, run: Run) -> Plan:
        return Plan(planned=2 if self.payload(run.payload).model else 1)

    def open(self, work: Work) -> Loader:
        from evaluation.reports import steps

        return lambda chunk: steps.remaining(work, self.payload(work.run.payload), chunk)

    def finish(self, run: Run) -> Outcome:
        from evaluation.reports import steps

        return steps.finish(run, self.payload(run.payload))

    def related(self) -> list[Any]:
        return [Prefetch("report", Report.objects.defer("figures", "html"))]

    def show(self, run: Run) -> dict[str, Any]:
        report = written(run)
        return {"report": report and {"id": str(run.pk), "view": report.view, "markdown": report.markdown}}

    def summarize(self, run: Run) -> list[str]:
        return ["", *report.markdown.splitlines(), ""] if (report := written(run)) else []


def written(run: Run) -> Report | None:
    report: Report | None = getattr(run, "report", None)
    return report if report and report.markdown else None
