"""Prices trials that are still to come, at today's rates."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import Avg, Q

from evaluation.catalog.judges import JUDGES
from evaluation.harnesses.reported import REPORTED
from evaluation.scorecards import panel
from evaluation.scoring.judge import CHARACTERS_PER_TOKEN
from everdict.providers.prices import rates_for
from everdict.providers.section import MODELS
from everdict.specs import Ref
from everdict.spend.models import Charge
from everdict.spend.usage import Usage
from everdict.workspaces.models import Workspace
from schedules.targets import Estimate

SAMPLED_CALLS = 20_000
ANSWER_TOKENS, VERDICT_TOKENS, JUDGE_FRAME_TOKENS = 300, 60, 200

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


class Caller(NamedTuple):
    """Makes one call for each trial. `guess` is that call's size, for when there is no run to go by."""

    purpose: str
    spender: str
    model: Ref | None
    guess: Usage | None


def tokens_in(characters: float) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)


def judge_callers(
    workspace: Workspace, judges: Sequence[str | Ref], task: float, expected: float = 0
) -> list[Caller]:
    """`task` and `expected` are mean lengths in characters."""
    callers = []
    for judge in map(JUDGES.spec, panel.resolve(workspace, judges)):
        shown = tokens_in(len(judge.rubric) + task + (expected if judge.reference else 0)) + ANSWER_TOKENS
        guess = Usage(JUDGE_FRAME_TOKENS + shown, VERDICT_TOKENS)
        callers.append(Caller("judge", judge.id, Ref.of(judge.model), guess))
    return callers


def price_trials(
    workspace: Workspace, trials: int, callers: Iterable[Caller], last_run: UUID | None
) -> Estimate:
    past = _means(last_run) if last_run else {}
    known, unpriced, guessed = [], [], False
    for purpose, spender, model, guess in callers:
        usage, reported = past.get((purpose, spender), (guess, None))
        rates = rates_for(MODELS.spec(MODELS.get(workspace, model))) if model else None
        if reported is not None:
            known.append(reported)
        elif rates and usage and (usage.input_tokens or usage.output_tokens):
            known.append(rates.cost(usage))
            guessed |= (purpose, spender) not in past
        else:
            unpriced.append(f'the {purpose} "{spender}"')
    basis = []
    if guessed:
        basis.append(f"Until it has run, tokens are guessed, at {ANSWER_TOKENS} for each answer.")
    elif known:
        basis.append("Tokens are as in its last run.")
    if unpriced:
        basis.append(f"There is no price for {', '.join(unpriced)}.")
    usd = round(trials * sum(known), 10) if known else None
    return Estimate(trials * (len(known) + len(unpriced)), usd, " ".join(basis))


def _means(run: UUID) -> dict[tuple[str, str], tuple[Usage, float | None]]:
    """Each caller's mean tokens, and its mean cost if it reports that itself."""
    sample = Charge.objects.filter(pk__in=Charge.objects.filter(run_id=run).values("pk")[:SAMPLED_CALLS])
    means = sample.values_list("purpose", "spender").annotate(
        *(Avg(name) for name in _TOKENS), reported=Avg("usd", filter=Q(price_source=REPORTED))
    )
    return {
        (purpose, name): (Usage(*map(round, tokens)), usd) for purpose, name, *tokens, usd in means.order_by()
    }
