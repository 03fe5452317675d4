"""One trial: what was asked, what the agent did, and how it was scored."""

from django.http import HttpResponse

from evaluation.comparison.admin.scorecards import name_of
from evaluation.scorecards import lookup
from evaluation.scorecards.summary import cases_of
from everdict.admin.pages import one, page, render
from everdict.admin.visits import Visit

NEIGHBOURS = 50
MOST_TURNS = 500


@page("scorecards/<name>/trials/<int:pk>/", "trial")
def show_trial(visit: Visit, name: str, pk: int) -> HttpResponse:
    scorecard = lookup.find(visit.workspace, name)
    trial = one(scorecard.trials.select_related("case"), pk=pk)
    siblings = scorecard.trials.filter(
        case__in=cases_of(scorecard).filter(key=trial.case.key), number__gte=trial.number - NEIGHBOURS
    )
    answer = trial.answer
    turns = [
        (turn.get("role", ""), turn.get("content"), {k: v for k, v in turn.items() if v and k not in _SHOWN})
        for turn in answer.transcript[:MOST_TURNS]
    ]
    return render(
        visit,
        "results/trial.html",
        f"Case {trial.case.key}",
        scorecard=scorecard,
        scorecard_name=name_of(scorecard),
        trial=trial,
        case=trial.case.case,
        answer=answer,
        turns=turns,
        findings=sorted(trial.findings.items(), key=lambda item: bool(item[1].passed)),
        trials=siblings.only("scorecard", "outcome", "number").order_by("case", "number")[: 2 * NEIGHBOURS],
    )


_SHOWN = ("role", "content")
