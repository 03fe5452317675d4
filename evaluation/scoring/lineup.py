"""Which graders a case gets, and what they are called in results."""

from collections import Counter
from collections.abc import Sequence

from evaluation.trial import GraderSpec
from everdict.specs import digest

JUDGE_PREFIX = "judge:"

FALLBACK = {"exact": GraderSpec(id="exact")}
"""For a case that has an expected answer, and nothing else to score it."""


def lineup(shared: Sequence[GraderSpec], own: Sequence[GraderSpec] = ()) -> dict[str, GraderSpec]:
    """A case's own graders join its dataset's, and replace those of the same name."""
    return _named(shared) | _named(own)


def fingerprint(graders: Sequence[GraderSpec]) -> str:
    """Leaves out where code lies, so that a project which was moved still scores the same way."""
    if not graders:
        return ""
    named = _named(graders).items()
    return digest({name: (spec.id, spec.config | {"folder": None}) for name, spec in named})


def _named(graders: Sequence[GraderSpec]) -> dict[str, GraderSpec]:
    seen: Counter[str] = Counter()
    named = {}
    for spec in graders:
        seen[name := spec.name or spec.id] += 1
        named[name if seen[name] == 1 else f"{name}#{seen[name]}"] = spec
    return named
