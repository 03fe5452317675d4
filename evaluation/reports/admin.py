"""Views with their charts, and reports."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.utils import timezone

from evaluation.reports import figures, library, tables, trend
from evaluation.reports.models import Report, View
from evaluation.reports.spec import Adjustments
from evaluation.reports.views import VIEWS
from everdict.admin.entries import EntryPages
from everdict.admin.forms import Layout
from everdict.admin.pages import menu, page, render, url
from everdict.admin.visits import Visit
from everdict.specs import parse
from schedules.admin.kinds import KINDS, Kind, Result
from schedules.models import Run


def _figures(visit: Visit, row: View) -> dict[str, Any]:
    asked = {name: value for name in ("metric", "from") if (value := visit.asked(name))}
    view = parse(Adjustments, asked).applied_to(VIEWS.spec(row))
    result, line = figures.run_charted(visit.workspace, view, timezone.now())
    paged = visit.paged(result.rows)
    header, body = tables.table(result.dimensions, result.metric, list(paged))
    return {
        "view": view,
        "metrics": tables.NAMES.items(),
        "period": result.period.describe(view.zone),
        "line": line,
        "chart": trend.svg(line) if line.series else "",
        "header": header,
        "body": body,
        "page": paged,
    }


EntryPages(
    VIEWS,
    "A view is a saved question about your scorecards: a metric, split by dimensions and filtered.",
    {
        "Title": lambda view: view.get("title"),
        "Metric": lambda view: tables.NAMES[view.get("metric", "pass_rate")],
        "Split by": lambda view: ", ".join(view.get("dimensions", ())),
    },
    Layout(
        {
            "": ("id", "title", "metric", "dimensions"),
            "Only scorecards that match": [
                f"filters.{name}" for name in ("from", "to", "dataset", "harness")
            ],
        },
        {"filters.from": "For example -30d or 2030-01-31."},
    ),
    "reports/view.html",
    _figures,
).register("Results", 20, "monitoring")

menu("Results", 30, "Reports", "description", "reports")


@page("reports/", "reports")
def list_reports(visit: Visit) -> HttpResponse:
    return render(visit, "reports/reports.html", "Reports", page=visit.paged(library.of(visit.workspace)))


@page("reports/<report_id>/", "report")
def show_report(visit: Visit, report_id: str) -> HttpResponse:
    report = library.find(visit.workspace, report_id)
    return render(visit, "reports/report.html", report.title, report=report)


@page("reports/<report_id>/markdown/", "report-markdown")
def download_report(visit: Visit, report_id: str) -> HttpResponse:
    report = library.find(visit.workspace, report_id)
    saved_as = {"Content-Disposition": f'attachment; filename="report-{report.created_at:%Y-%m-%d}.md"'}
    return HttpResponse(report.markdown, "text/markdown; charset=utf-8", headers=saved_as)


def _results(runs: Sequence[Run]) -> dict[UUID, Result]:
    written = Report.objects.filter(run__in=runs).exclude(markdown="").values_list("run", "headline", "title")
    return {run: Result("report", headline or title, url("report", run)) for run, headline, title in written}


KINDS["report"] = Kind(
    "Writes up a view, and says what moved.",
    Layout(
        {"What": ("view", "compare", "model", "instructions")},
        {"model": "Adds a narrative. Without one, nothing is paid for."},
    ),
    _results,
)
