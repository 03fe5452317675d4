"""/scorecards. A scorecard has its run's id."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from msgspec import Struct

from evaluation.scorecards import scored
from evaluation.scorecards.models import Scorecard, Trial
from evaluation.scorecards.summary import Summary, cases_of
from evaluation.trial import Score, ToolUse
from everdict.api import Call, Page, Paging, endpoint, page, route
from everdict.errors import NotFound
from everdict.specs import Id, Ref
from everdict.workspaces.access import Role
from schedules.api.runs import Moment, StatusName

Outcome: Any = Literal[tuple(Trial.Outcome.values)]


class ScorecardObject(Summary, frozen=True, kw_only=True):
    """Its rates are null while its run is active, and cover the scored trials only."""

    id: str
    status: StatusName
    created_at: datetime
    dataset: Ref | None
    harness: Ref | None
    judges: list[Ref]
    models: list[Ref]


class ScorecardFilter(Paging):
    schedule: str | None = None
    dataset: Id | None = None
    harness: Id | None = None
    status: list[StatusName] = []
    since: Moment | None = None
    until: Moment | None = None


class TrialObject(Struct):
    """`output` is null once retention has dropped it, at `dropped_at`."""

    case_id: str
    trial: int
    outcome: Outcome
    reason: str | None
    task: str
    expected: str | None
    output: str | None
    dropped_at: datetime | None
    scores: dict[str, Score]
    latency: float | None
    usd: float | None
    tool_calls: list[ToolUse]
    transcript: list[dict[str, Any]]


class TrialFilter(Paging):
    outcome: list[Outcome] = []
    case_id: list[str] = []


def _scorecards(call: Call) -> QuerySet[Scorecard]:
    return Scorecard.objects.filter(workspace=call.workspace).select_related("run")


def _find(call: Call, run_id: UUID) -> Scorecard:
    if scorecard := _scorecards(call).filter(run=run_id).first():
        return scorecard
    raise NotFound(f'there is no scorecard "{run_id}". A run has one once it has started.')


def _show_trial(trial: Trial, dropped_at: datetime | None) -> TrialObject:
    case, answer = trial.case.case, trial.answer
    return TrialObject(
        case_id=case.id,
        trial=trial.number,
        outcome=trial.outcome,
        reason=None if trial.outcome == Trial.Outcome.PASSED else trial.cause or None,
        task=case.task,
        expected=case.expected,
        output=None if dropped_at else answer.output,
        dropped_at=dropped_at,
        scores=trial.findings,
        latency=trial.latency,
        usd=answer.bill.usd,
        tool_calls=answer.tool_calls,
        transcript=answer.transcript,
    )


@endpoint(Role.VIEWER)
def list_scorecards(call: Call, query: ScorecardFilter) -> Page[ScorecardObject]:
    """List the scorecards, newest first."""
    return page(
        call,
        query,
        _scorecards(call),
        lambda rows: map(scored.show, rows),
        run__schedule__key=query.schedule,
        dataset__name=query.dataset,
        harness__name=query.harness,
        run__status__in=query.status,
        created_at__gte=query.since,
        created_at__lt=query.until,
    )


@endpoint(Role.VIEWER, gives=ScorecardObject)
def show_scorecard(call: Call, run_id: UUID) -> Any:
    """Show a scorecard."""
    return scored.show(_find(call, run_id))


@endpoint(Role.VIEWER)
def list_trials(call: Call, run_id: UUID, query: TrialFilter) -> Page[TrialObject]:
    """List a scorecard's trials in the order of its cases, with their outputs, scores and reasons."""
    scorecard = _find(call, run_id)
    rows = scorecard.trials.select_related("case")
    if query.case_id:
        rows = rows.filter(case__in=cases_of(scorecard).filter(key__in=query.case_id))
    return page(
        call,
        query,
        rows,
        lambda trials: (_show_trial(trial, scorecard.dropped_at) for trial in trials),
        "case_id",
        outcome__in=query.outcome,
    )


urlpatterns = [
    route("scorecards", get=list_scorecards),
    route("scorecards/<uuid:run_id>", get=show_scorecard),
    route("scorecards/<uuid:run_id>/trials", get=list_trials),
]
