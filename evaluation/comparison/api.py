"""Diffs, baselines, rescores and exports."""

from typing import Annotated, Any

from django.http import HttpResponse, StreamingHttpResponse
from msgspec import Meta

from evaluation.comparison import baselines, diffs, markdown
from evaluation.comparison.baselines import Baseline
from evaluation.comparison.diffs import Detailed
from evaluation.comparison.rescore import request
from evaluation.comparison.rescore.spec import RescoreRequest
from evaluation.scorecards import export, lookup
from evaluation.scorecards.models import Scorecard
from everdict.api import Call, endpoint, route
from everdict.errors import NotFound
from everdict.specs import Spec, Text
from everdict.workspaces.access import Role
from schedules import results
from schedules.api import RunObject
from schedules.section import SCHEDULES


class DiffQuery(Spec):
    candidate: Text
    baseline: Text | None = None
    examples: Annotated[int, Meta(ge=0, le=diffs.MAX_EXAMPLES)] = 10
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0


class Acceptance(Spec):
    scorecard: Text | None = None


class Pin(Spec):
    scorecard: Text


def _explain(call: Call, query: DiffQuery) -> tuple[Scorecard, Detailed | None]:
    candidate = lookup.find(call.workspace, query.candidate)
    baseline = lookup.find(call.workspace, query.baseline) if query.baseline else None
    return candidate, diffs.explain(baseline, candidate, query.examples, query.offset)


@endpoint(Role.VIEWER)
def diff_scorecards(call: Call, query: DiffQuery) -> Detailed:
    """Compare two scorecards. Without `baseline`, show the verdict that the candidate got in its schedule."""
    candidate, diff = _explain(call, query)
    if diff is None:
        raise NotFound(f"{candidate} {diffs.NO_VERDICT}")
    return diff


@endpoint(Role.VIEWER, gives=str, media_type="text/markdown")
def diff_as_markdown(call: Call, query: DiffQuery) -> HttpResponse:
    """Write a diff as a comment for a pull request."""
    return HttpResponse(markdown.render(*_explain(call, query)), "text/markdown; charset=utf-8")


@endpoint(Role.MEMBER, 202, gives=RunObject)
def rescore_scorecard(call: Call, run_id: str, body: RescoreRequest) -> Any:
    """Score a scorecard's stored outputs again, as a new scorecard, without calling the agent."""
    source = lookup.find(call.workspace, run_id)
    return results.show(request.start(call.actor, source, body, idempotency_key=call.idempotency_key))


@endpoint(Role.VIEWER, gives=str, media_type="text/csv")
def export_csv(call: Call, run_id: str) -> StreamingHttpResponse:
    """Download every trial, in a form that is safe to open in a spreadsheet."""
    return export.download(lookup.find(call.workspace, run_id), "csv")


@endpoint(Role.VIEWER, gives=str, media_type="application/x-ndjson")
def export_jsonl(call: Call, run_id: str) -> StreamingHttpResponse:
    """Download every trial exactly as it is stored, one JSON object a line."""
    return export.download(lookup.find(call.workspace, run_id), "jsonl")


@endpoint(Role.VIEWER)
def show_baseline(call: Call, name: str) -> Baseline:
    """Show what the schedule's next run is held against."""
    return baselines.current(SCHEDULES.get(call.workspace, name))


@endpoint(Role.MEMBER)
def accept_baseline(call: Call, name: str, body: Acceptance) -> Baseline:
    """Take a run, by default the latest, as the new normal."""
    scorecard = lookup.find(call.workspace, body.scorecard) if body.scorecard else None
    return baselines.accept(call.actor, SCHEDULES.get(call.workspace, name), scorecard)


@endpoint(Role.MEMBER)
def pin_baseline(call: Call, name: str, body: Pin) -> Baseline:
    """Hold every later run against one scorecard."""
    schedule = SCHEDULES.get(call.workspace, name)
    return baselines.pin(call.actor, schedule, lookup.find(call.workspace, body.scorecard))


@endpoint(Role.MEMBER)
def unpin_baseline(call: Call, name: str) -> Baseline:
    """Return to the rolling baseline."""
    return baselines.unpin(call.actor, SCHEDULES.get(call.workspace, name))


urlpatterns = [
    route("scorecards/diff", get=diff_scorecards),
    route("scorecards/diff.md", get=diff_as_markdown),
    route("scorecards/<run_id>/rescore", post=rescore_scorecard),
    route("scorecards/<run_id>/export.csv", get=export_csv),
    route("scorecards/<run_id>/export.jsonl", get=export_jsonl),
    route("schedules/<name>/baseline", get=show_baseline, put=pin_baseline, delete=unpin_baseline),
    route("schedules/<name>/baseline/accept", post=accept_baseline),
]
