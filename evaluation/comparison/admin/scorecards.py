"""The list of scorecards, and one scorecard."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import F, QuerySet
from django.http import HttpResponse, HttpResponseRedirect, StreamingHttpResponse

from evaluation.comparison import diffs, history
from evaluation.comparison.admin import trend
from evaluation.comparison.admin.grid import grid
from evaluation.comparison.rescore import request as rescore
from evaluation.comparison.rescore.spec import RescoreRequest
from evaluation.scorecards import export, lookup
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import summary_of
from everdict.admin.forms import Layout
from everdict.admin.home import Panel
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from schedules.admin.kinds import KINDS, Kind, Result
from schedules.models import Run, Schedule

MOST_TAGS = 30

menu("Results", 10, "Scorecards", "fact_check", "scorecards")


def listed(scorecards: QuerySet[Scorecard]) -> QuerySet[Scorecard]:
    """With what a line in a table needs, and none of the long columns."""
    slim = scorecards.select_related("run__schedule", "dataset", "harness")
    return slim.defer("summary", "run__payload", "run__pins", "dataset__spec", "harness__spec").annotate(
        verdict=F("review__verdict"), counts=F("summary__trials")
    )


def name_of(scorecard: Scorecard) -> str:
    made_by = scorecard.run.schedule or scorecard.run.kind.capitalize()
    return f"{made_by}, {scorecard.created_at:%d %b %Y %H:%M} UTC"


@page("scorecards/", "scorecards")
def list_scorecards(visit: Visit) -> HttpResponse:
    rows = Scorecard.objects.filter(workspace=visit.workspace).order_by("-pk")
    if words := visit.asked("q"):
        rows = rows.filter(run__schedule__name__icontains=words)
    paged = visit.paged(rows.values_list("pk", flat=True))
    shown = listed(rows.filter(pk__in=list(paged)))
    return render(visit, "results/scorecards.html", "Scorecards", page=paged, scorecards=shown)


@page("scorecards/<name>/", "scorecard")
def show_scorecard(visit: Visit, name: str) -> HttpResponse:
    scorecard = lookup.find(visit.workspace, name)
    if scorecard.summary is None:
        return HttpResponseRedirect(url("run", scorecard))
    summary, review = summary_of(scorecard), getattr(scorecard, "review", None)
    k = max(summary.pass_at_k or ["1"], key=int)
    tags = sorted(summary.by_tag.items(), key=lambda item: item[1].pass_rate or 0)
    return render(
        visit,
        "results/scorecard.html",
        name_of(scorecard),
        scorecard=scorecard,
        summary=summary,
        steadiness=k != "1" and (k, (summary.pass_at_k or {})[k], (summary.pass_hat_k or {})[k]),
        notes=list(KINDS[scorecard.run.kind].notes(scorecard.run)),
        tags=tags[:MOST_TAGS],
        errors=summary.errors.items(),
        scorers=[
            *summary.by_grader.items(),
            *((f"judge {id}", rate) for id, rate in summary.by_judge.items()),
        ],
        diff=diffs.stored(scorecard),
        chart=review and trend.chart(review.schedule_id, review.answered_at),
        **grid(visit, scorecard),
    )


@page("scorecards/<name>/export/", "scorecard-export")
def download(visit: Visit, name: str) -> StreamingHttpResponse:
    return export.download(lookup.find(visit.workspace, name), "csv")


@action("scorecards/<name>/rescore/", "scorecard-rescore")
def score_again(visit: Visit, name: str) -> Done:
    return Done(
        "", url("run", rescore.start(visit.actor, lookup.find(visit.workspace, name), RescoreRequest()).pk)
    )


def results(runs: Sequence[Run]) -> dict[UUID, Result]:
    rows = Scorecard.objects.filter(run__in=runs, summary__isnull=False)
    found = {}
    for run, rate, trials, verdict in rows.values_list(
        "run", "pass_rate", "summary__trials", "review__verdict"
    ):
        scored = trials["passed"] + trials["failed"]
        text = "Nothing was scored" if rate is None else f"{rate:.1%} passed"
        if 0 < scored < trials["planned"]:
            text += f", of only {scored:,} scored"
        found[run] = Result("scorecard", text, url("scorecard", run), verdict or "")
    return found


def schedule_panel(visit: Visit, schedule: Schedule) -> Panel | None:
    if not (latest := trend.scored().filter(schedule=schedule).select_related("scorecard").first()):
        return None
    context = {"latest": latest, "chart": trend.chart(schedule.pk), "pinned": history.pinned(schedule.pk)}
    return Panel(0, "results/schedule_panel.html", context)


WATCH_HELP = {
    "min_pass_rate": "From 0 to 1. Below it is a regression, whatever came before.",
    "critical": "Ids of cases that must not collapse.",
    "tolerance": 'The drop that "no change" has to rule out.',
    "concurrency": "Calls in flight at once.",
}

KINDS["rescore"] = Kind(results=results)
KINDS["scorecard"] = Kind(
    "Puts a dataset to a harness, and says whether the pass rate really moved.",
    Layout(
        {"What": ("dataset", "harness", "trials", "concurrency", "judges")},
        WATCH_HELP
        | {"trials": "Per case. More of them show smaller drops.", "confirm": "Rerun once before alerting."},
    ),
    results,
    panel=schedule_panel,
)
