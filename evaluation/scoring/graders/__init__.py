"""Graders score an answer without a model. A new one is a file here and a line in `KINDS`."""

from functools import lru_cache
from pathlib import Path

import msgspec

from evaluation.scoring.graders.base import Grade, Grader
from evaluation.scoring.graders.choice import Choice
from evaluation.scoring.graders.command import CommandGrader
from evaluation.scoring.graders.contains import Contains
from evaluation.scoring.graders.cost import Cost
from evaluation.scoring.graders.exact import Exact
from evaluation.scoring.graders.json_schema import JsonSchema
from evaluation.scoring.graders.latency import Latency
from evaluation.scoring.graders.not_empty import NotEmpty
from evaluation.scoring.graders.numeric import Numeric
from evaluation.scoring.graders.python import PythonGrader
from evaluation.scoring.graders.regex import Regex
from evaluation.scoring.graders.tool_called import ToolCalled
from evaluation.trial import Answer, Case, GraderSpec, Score
from everdict.errors import Halt, Invalid, Outage, Refusal, suggestion, within
from everdict.specs import parse
from everdict.supplies import Supplies

__all__ = ["KINDS", "Grade", "build", "check_case", "prepare", "runs_code"]

KINDS: dict[str, type[Grader]] = {
    "exact": Exact,
    "contains": Contains,
    "regex": Regex,
    "numeric": Numeric,
    "choice": Choice,
    "not_empty": NotEmpty,
    "json_schema": JsonSchema,
    "tool_called": ToolCalled,
    "command": CommandGrader,
    "python": PythonGrader,
    "latency": Latency,
    "cost": Cost,
}


def prepare(spec: GraderSpec, folder: Path | None) -> GraderSpec:
    """Validate the config, resolve its paths and fingerprint its code. Preparing again refreshes them."""
    grader = _configured(spec)
    with within("config"):
        config = msgspec.to_builtins(grader.locate(folder or Path()))
    return GraderSpec(id=spec.id, name=spec.name, config=config)


def check_case(spec: GraderSpec, case: Case) -> None:
    """Refuse a case that this grader could never grade."""
    try:
        _configured(spec).check(case)
    except Invalid as refusal:
        refusal.message = f"{refusal.message} (grader {spec.name or spec.id})"
        raise


def runs_code(spec: GraderSpec) -> bool:
    return _kind(spec.id).runs_code


def build(spec: GraderSpec, supplies: Supplies) -> Grade:
    """A grader that breaks leaves its score unmeasured. Only `Halt` is raised, when all calls would break."""
    grade = _configured(spec).connect(supplies)

    async def guarded(case: Case, answer: Answer, folder: Path | None) -> Score:
        try:
            return await grade(case, answer, folder)
        except Halt:
            raise
        except (Outage, Refusal) as error:
            return Score(None, reason=str(error))
        except Exception as error:
            return Score(None, reason=f"The grader broke: {type(error).__name__}: {error}")

    return guarded


def _kind(name: str) -> type[Grader]:
    if name not in KINDS:
        raise Invalid(f'"{name}" is not a grader. {suggestion(name, KINDS)}', "id")
    return KINDS[name]


def _configured(spec: GraderSpec) -> Grader:
    return _parsed(spec.id, msgspec.json.encode(spec.config))


@lru_cache(maxsize=1024)
def _parsed(name: str, config: bytes) -> Grader:
    kind = _kind(name)
    with within("config"):
        return parse(kind, msgspec.json.decode(config))
