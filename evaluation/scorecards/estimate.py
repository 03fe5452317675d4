"""What a scorecard will probably cost, at today's prices."""

from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from django.db.models import Avg, Q

from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.judges import JUDGES
from evaluation.catalog.models import Dataset, read_case
from evaluation.harnesses.model import ModelHarness
from evaluation.harnesses.reported import REPORTED
from evaluation.scorecards import panel, selection
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.spec import ScorecardSpec
from evaluation.scoring.judge import CHARACTERS_PER_TOKEN
from everdict.providers.section import MODELS
from everdict.specs import Ref
from everdict.spend.models import Charge
from everdict.spend.prices import rates_for
from everdict.spend.usage import Usage
from everdict.workspaces.models import Workspace
from schedules.targets import Estimate

SAMPLED_CASES = 200
SAMPLED_CALLS = 20_000
ANSWER_TOKENS, VERDICT_TOKENS, JUDGE_FRAME_TOKENS = 300, 60, 200

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")

Caller = tuple[str, str]
"""A charge's purpose and spender."""


def estimate(workspace: Workspace, payload: ScorecardSpec) -> Estimate:
    dataset = DATASETS.get(workspace, payload.dataset)
    trials = selection.count(dataset, payload.subset) * payload.trials
    past = _last_run(workspace, dataset.name, Ref.of(payload.harness).id)
    prices: dict[Caller, float | None] = {}
    guessed = False
    for caller, model, guess in _callers(workspace, payload, dataset):
        usage, reported = past.get(caller, (guess, None))
        rates = rates_for(MODELS.spec(MODELS.get(workspace, model))) if model else None
        if reported is None and rates and usage and (usage.input_tokens or usage.output_tokens):
            prices[caller] = rates.cost(usage)
            guessed |= caller not in past
        else:
            prices[caller] = reported
    known = [usd for usd in prices.values() if usd is not None]
    basis = []
    if guessed:
        basis.append(f"Tokens are guessed until it has run, with answers of {ANSWER_TOKENS}.")
    elif known:
        basis.append("Tokens are as in its last run.")
    if unpriced := [f'the {purpose} "{name}"' for (purpose, name), usd in prices.items() if usd is None]:
        basis.append(f"There is no price for {', '.join(unpriced)}.")
    return Estimate(trials * len(prices), round(trials * sum(known), 10) if known else None, " ".join(basis))


def _callers(
    workspace: Workspace, payload: ScorecardSpec, dataset: Dataset
) -> Iterator[tuple[Caller, Ref | None, Usage | None]]:
    """Who makes one call for each trial, on which model, and a guess at the size of that call."""
    bodies = islice(selection.select(dataset.cases.all(), payload.subset, "body"), SAMPLED_CASES)
    cases = [read_case(body) for (body,) in bodies]
    task = fmean([len(case.task) for case in cases] or [0])
    expected = fmean([len(case.expected or "") for case in cases] or [0])
    harness = HARNESSES.spec(HARNESSES.get(workspace, payload.harness))
    # Any other harness may call its model any number of times, so there is nothing to guess from.
    guess = (
        Usage(_tokens(task + len(harness.system)), ANSWER_TOKENS)
        if isinstance(harness, ModelHarness)
        else None
    )
    yield ("agent", harness.id), next(iter(harness.models()), None), guess
    for judge in map(JUDGES.spec, panel.resolve(workspace, payload.judges)):
        shown = _tokens(len(judge.rubric) + task + expected * judge.reference)
        yield (
            ("judge", judge.id),
            Ref.of(judge.model),
            Usage(JUDGE_FRAME_TOKENS + shown + ANSWER_TOKENS, VERDICT_TOKENS),
        )


def _last_run(workspace: Workspace, dataset: str, harness: str) -> dict[Caller, tuple[Usage, float | None]]:
    """Each caller's mean tokens, and its mean cost if it reports that itself."""
    alike = Scorecard.objects.filter(workspace=workspace, dataset__name=dataset, harness__name=harness)
    run = alike.filter(run__healthy=True, run__kind="scorecard").values_list("run", flat=True).last()
    if run is None:
        return {}
    sample = Charge.objects.filter(pk__in=Charge.objects.filter(run_id=run).values("pk")[:SAMPLED_CALLS])
    means = sample.values_list("purpose", "spender").annotate(
        *(Avg(name) for name in _TOKENS), reported=Avg("usd", filter=Q(price_source=REPORTED))
    )
    return {
        (purpose, name): (Usage(*map(round, tokens)), usd) for purpose, name, *tokens, usd in means.order_by()
    }


def _tokens(characters: float) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)
