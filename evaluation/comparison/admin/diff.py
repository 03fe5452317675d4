"""The diff page, and the buttons that set a baseline."""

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
    chosen = visit.asked("baseline")
    diff = diffs.between(lookup.find(visit.workspace, chosen), scorecard) if chosen else diffs.stored(scorecard)
    others = Scorecard.objects.filter(workspace=visit.workspace, pass_rate__isnull=False).exclude(pk=scorecard.pk)
    alike = others.filter(dataset__name=scorecard.dataset.name) if scorecard.dataset else others.filter(dataset=None)
    offered = listed(Scorecard.objects.filter(pk__in=list(alike.order_by("-pk").values_list("pk", flat=True)[:MOST_OFFERED])))
    review = getattr(scorecard, "review", None)
    context = {
        "scorecard": scorecard,
        "scorecard_name": name_of(scorecard),
        "others": [(other, name_of(other)) for other in offered.order_by("-pk")],
        "review": review if review and not review.schedule.deleted_at else None,
        "pinned": review and history.pinned(review.schedule_id) == str(scorecard),
    }
    if diff is None:
        return render(visit, "results/diff.html", "Diff", **context)
    paged = visit.paged(range(max(map(len, (diff.broke, diff.fixed, diff.flaky)))), PER_PAGE)
    return render(
        visit,
        "results/diff.html",
        "Diff",
        diff=diffs.detailed(diff, scorecard, PER_PAGE, (paged.number - 1) * PER_PAGE),
        page=paged,
        changes=text.changes(diff) if diff.changes else "",
        measures=list(text.measures(diff)),
        shift_columns=text.SHIFT_COLUMNS,
        shifts=text.shift_rows(diff),
        **context,
    )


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
