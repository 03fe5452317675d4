"""A scorecard's judges, as pinned."""

from collections.abc import Sequence

from evaluation.catalog.judges import JUDGES
from evaluation.catalog.models import Judge
from evaluation.scorecards.spec import Pins
from evaluation.scoring.judge import JudgeSpec
from evaluation.scoring.lineup import JUDGE_PREFIX, fingerprint
from everdict.errors import Invalid
from everdict.providers.section import MODELS
from everdict.providers.supplies import pinned
from everdict.specs import Ref, digest
from everdict.workspaces.models import Workspace


def resolve(workspace: Workspace, refs: Sequence[str | Ref]) -> list[Judge]:
    judges: dict[str, Judge] = {}
    for index, ref in enumerate(refs):
        judge = JUDGES.resolve(workspace, ref, f"judges[{index}]")
        if judges.setdefault(judge.name, judge) is not judge:
            raise Invalid(f'"{judge.name}" is listed twice. Keep one.', f"judges[{index}]")
    return list(judges.values())


def judges_of(workspace: Workspace, pins: Pins) -> dict[str, JudgeSpec]:
    """By the name that each has among a trial's scores."""
    return {JUDGE_PREFIX + ref.id: JUDGES.spec(JUDGES.get(workspace, ref)) for ref in pins.judges}


def scoring_digest(workspace: Workspace, pins: Pins) -> str:
    """Covers what can change a verdict. A model's address, key, rate and price cannot."""
    judges = {}
    for name, judge in judges_of(workspace, pins).items():
        model = MODELS.spec(MODELS.get(workspace, pinned(judge.model, pins.models)))
        parameters = model.parameters | judge.parameters
        judges[name] = (judge.rubric, judge.reference, judge.threshold, model.model, parameters)
    return digest((fingerprint(pins.graders), judges))
