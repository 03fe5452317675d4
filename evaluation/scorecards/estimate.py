"""What putting a dataset to a harness will probably cost."""

from itertools import islice
from statistics import fmean

from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.models import read_case
from evaluation.harnesses.model import ModelHarness
from evaluation.scorecards import selection
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.pricing import ANSWER_TOKENS, Caller, judge_callers, price_trials, tokens_in
from evaluation.scorecards.spec import ScorecardSpec
from everdict.spend.usage import Usage
from everdict.workspaces.models import Workspace
from schedules.targets import Estimate

SAMPLED_CASES = 200


def estimate(workspace: Workspace, payload: ScorecardSpec) -> Estimate:
    dataset = DATASETS.get(workspace, payload.dataset)
    harness = HARNESSES.spec(HARNESSES.get(workspace, payload.harness))
    bodies = islice(selection.select(dataset.cases.all(), payload.subset, "body"), SAMPLED_CASES)
    cases = [read_case(body) for (body,) in bodies]
    task = fmean([len(case.task) for case in cases] or [0])
    expected = fmean([len(case.expected or "") for case in cases] or [0])
    # Any other harness may call its model any number of times, so there is nothing to guess from.
    guess = (
        Usage(tokens_in(task + len(harness.system)), ANSWER_TOKENS)
        if isinstance(harness, ModelHarness)
        else None
    )
    agent = Caller("agent", harness.id, next(iter(harness.models()), None), guess)
    alike = Scorecard.objects.filter(
        workspace=workspace, dataset__name=dataset.name, harness__name=harness.id
    )
    return price_trials(
        workspace,
        selection.count(dataset, payload.subset) * payload.trials,
        [agent, *judge_callers(workspace, payload.judges, task, expected)],
        alike.filter(run__healthy=True, run__kind="scorecard").values_list("run", flat=True).last(),
    )
