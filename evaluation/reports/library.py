"""Finds and shows the reports that have been written."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from msgspec import Struct
from msgspec.structs import asdict

from evaluation.reports.models import Report
from everdict.errors import NotFound
from everdict.workspaces.models import Workspace


class Listed(Struct, frozen=True):
    id: str
    view: str
    title: str
    headline: str
    schedule: str | None
    created_at: datetime


class Shown(Listed, frozen=True):
    """`html` is a fragment that is safe to put in a page."""

    markdown: str
    html: str
    figures: dict[str, Any]


def of(workspace: Workspace) -> QuerySet[Report]:
    written = Report.objects.filter(workspace=workspace).exclude(markdown="")
    return written.select_related("run__schedule").defer("figures", "markdown", "html").order_by("-pk")


def find(workspace: Workspace, report_id: str) -> Report:
    try:
        return of(workspace).defer(None).get(run=UUID(report_id))
    except (ValueError, Report.DoesNotExist):
        raise NotFound(f'there is no report "{report_id}". `everdict report list` shows them.') from None


def listed(report: Report) -> Listed:
    schedule = report.run.schedule.key if report.run.schedule else None
    return Listed(str(report.run_id), report.view, report.title, report.headline, schedule, report.created_at)


def show(report: Report) -> Shown:
    return Shown(**asdict(listed(report)), markdown=report.markdown, html=report.html, figures=report.figures)
