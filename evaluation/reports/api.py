"""Running a view, and reading reports."""

from django.http import HttpResponse
from django.utils import timezone

from evaluation.reports import library
from evaluation.reports import page as html
from evaluation.reports.figures import ViewResult, run_view
from evaluation.reports.spec import Adjustments
from evaluation.reports.views import VIEWS
from everdict.api.endpoints import Call, endpoint, route
from everdict.api.paging import Page, Paging, page
from everdict.specs import Id
from everdict.workspaces.access import Role


class ReportFilter(Paging):
    view: Id | None = None
    schedule: str | None = None


@endpoint(Role.VIEWER)
def results(call: Call, name: str, query: Adjustments) -> ViewResult:
    """Run a view now. The parameters replace its own for this call."""
    view = query.applied_to(VIEWS.spec(VIEWS.get(call.workspace, name)))
    return run_view(call.workspace, view, timezone.now())


@endpoint(Role.VIEWER)
def list_reports(call: Call, query: ReportFilter) -> Page[library.Listed]:
    """List reports, newest first."""
    filters = {"view": query.view, "run__schedule__key": query.schedule}
    return page(
        call, query, library.of(call.workspace), lambda rows: map(library.listed, rows), "-pk", **filters
    )


@endpoint(Role.VIEWER)
def show_report(call: Call, report_id: str) -> library.Shown:
    """Show a report, with the figures behind it."""
    return library.show(library.find(call.workspace, report_id))


@endpoint(Role.VIEWER, media_type="text/markdown")
def as_markdown(call: Call, report_id: str) -> HttpResponse:
    """Get a report as Markdown."""
    return HttpResponse(library.find(call.workspace, report_id).markdown, "text/markdown; charset=utf-8")


@endpoint(Role.VIEWER, media_type="text/html")
def as_html(call: Call, report_id: str) -> HttpResponse:
    """Get a report as a page that needs no other file."""
    report = library.find(call.workspace, report_id)
    return HttpResponse(
        html.whole(report.title, report.html), headers={"Content-Security-Policy": html.POLICY}
    )


urlpatterns = [
    route("views/<name>/results", get=results),
    route("reports", get=list_reports),
    route("reports/<report_id>", get=show_report),
    route("reports/<report_id>/markdown", get=as_markdown),
    route("reports/<report_id>/html", get=as_html),
]
