"""The diff page, and the buttons that set a baseline."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from evaluation.comparison import baselines, diffs, history, text
from evaluation.comparison.admin.scorecards import listed, name_of
from evaluation.scorecards import lookup
from evaluation.scorecards.models import Scorecard
from everdict.admin.pages import Done, action, page, render
from everdict.admin.visits import Visit
from schedules.section import SCHEDULES

PER_PAGE = 10
MOST_OFFERED = 50


@page("scorecards/<name>/diff/", "diff")
def show_diff(visit: Visit, name: str) -> HttpResponse:
    scorecard = lookup.ended(lookup.find(visit.workspace, name))
    baseline = lookup.find(visit.workspace, chosen) if (chosen := visit.asked("baseline")) else None
    number = max(int(asked), 1) if (asked := visit.asked("page")[:6]).isdecimal() else 1
    review = getattr(scorecard, "review", None)
    context: dict[str, Any] = {
        "scorecard": scorecard,
        "scorecard_name": name_of(scorecard),
        "others": [(other, name_of(other)) for other in _alike(scorecard)],
        "review": review if review and not review.schedule.deleted_at else None,
        "pinned": review and history.pinned(review.schedule_id) == str(scorecard),
    }
    if diff := diffs.explain(baseline, scorecard, PER_PAGE, (number - 1) * PER_PAGE):
        context |= {
            "diff": diff,
            "page": visit.paged(max(diff.broke, diff.fixed, diff.flaky, key=len), PER_PAGE),
            "changes": text.changes(diff),
            "measures": list(text.measures(diff)),
            "shift_columns": text.SHIFT_COLUMNS,
            "shifts": text.shift_rows(diff),
        }
    return render(visit, "results/diff.html", "Diff", **context)


def _alike(scorecard: Scorecard) -> QuerySet[Scorecard]:
    """The latest others of the same dataset, or of traces."""
    dataset = scorecard.dataset.name if scorecard.dataset else None
    others = Scorecard.objects.filter(
        workspace=scorecard.workspace_id, pass_rate__isnull=False, dataset__name=dataset
    )
    latest = others.exclude(pk=scorecard.pk).order_by("-pk").values_list("pk", flat=True)[:MOST_OFFERED]
    return listed(Scorecard.objects.filter(pk__in=list(latest))).order_by("-pk")


@action("schedules/<key>/accept/<name>/", "baseline-accept")
def accept(visit: Visit, key: str, name: str) -> Done:
    baselines.accept(visit.actor, SCHEDULES.get(visit.workspace, key), lookup.find(visit.workspace, name))
    return Done("This run is the new normal.")


@action("schedules/<key>/pin/<name>/", "baseline-pin")
def pin(visit: Visit, key: str, name: str) -> Done:
    baselines.pin(visit.actor, SCHEDULES.get(visit.workspace, key), lookup.find(visit.workspace, name))
    return Done("Later runs are held against this one.")


@action("schedules/<key>/unpin/", "baseline-unpin")
def unpin(visit: Visit, key: str) -> Done:
    baselines.unpin(visit.actor, SCHEDULES.get(visit.workspace, key))
    return Done("Later runs are held against the schedule's latest ones.")
