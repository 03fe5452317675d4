"""Which of a schedule's past runs a new one is held against."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean, median

from msgspec import Struct

from evaluation.comparison.rules import pairing
from evaluation.comparison.rules.diff import Flag
from evaluation.comparison.rules.stratified import RUNS_FOR_A_FLOOR
from evaluation.scorecards.tally import Tally

WEEK = 7
MEMORY = 90
"""How many healthy runs back a slow slide is looked for."""
STEPS_FOR_WOBBLE = 10
# Three standard deviations, squared, in units of the median squared step.
OUTLYING_STEP = 20

Load = Callable[[str], Tally]
"""Gives a past run's tally by its id. Only the few that are needed are asked for."""


class PastRun(Struct, frozen=True):
    """A run that scored at least one trial. Lists of them are newest first."""

    id: str
    harness: str
    """Equal for runs of one harness version."""
    suite: str
    trials: int
    pass_rate: float
    complete: bool = True
    flag: Flag | None = None
    original: str = ""
    """The run whose answers these are, if this one only scored them again."""
    accepted: bool = False
    """Someone took this run's level as the new normal, so earlier runs no longer count."""

    @property
    def healthy(self) -> bool:
        return self.complete and (self.accepted or self.flag is None)


def since_accepted(history: Sequence[PastRun]) -> Sequence[PastRun]:
    return next((history[: index + 1] for index, run in enumerate(history) if run.accepted), history)


def comparable(history: Sequence[PastRun], candidate: Tally, load: Load, traces: bool) -> list[PastRun]:
    """The runs that share cases with the candidate, unless others share over twice as many.

    Otherwise a quick try of a new version on five cases would become the baseline of its first full run.
    Answers that were scored more than once count once.
    """
    shared: dict[str, int] = {}
    for run in history:
        if run.suite not in shared:
            shared[run.suite] = pairing.common_ground(load(run.id), candidate, traces)
    most = max((shared[run.suite] for run in history if run.healthy), default=0)
    distinct: dict[str, PastRun] = {}
    for run in history:
        if 2 * shared[run.suite] >= max(1, most):
            distinct.setdefault(run.original or run.id, run)
    return list(distinct.values())


def rolling(history: Sequence[PastRun], harness: str) -> list[PastRun]:
    """The last week of healthy runs of one harness version: this one, or else the latest that has any."""
    healthy = [run for run in history if run.healthy]
    same = [run for run in healthy if run.harness == harness]
    return (same or [run for run in healthy if run.harness == healthy[0].harness])[:WEEK]


def wobble(history: Sequence[PastRun], suite: str, trials: int) -> float:
    """The variance of one run's pass rate, from the steps between healthy runs of one suite and version.

    A week that happens to be calm would make an ordinary bad night look real. Steps barely feel a slide,
    and the odd large one is a real change, so it is capped. A night of little traffic is left out: it
    swings more than this one can.
    """
    alike = [run for run in history if run.healthy and run.suite == suite and 2 * run.trials >= trials][
        :MEMORY
    ]
    steps = [
        (new.pass_rate - old.pass_rate) ** 2 for new, old in pairwise(alike) if new.harness == old.harness
    ]
    if len(steps) < STEPS_FOR_WOBBLE:
        return 0.0
    cap = OUTLYING_STEP * median(steps)
    return fmean([min(step, cap) for step in steps]) / 2


def then_and_now(history: Sequence[PastRun]) -> tuple[list[PastRun], list[PastRun]]:
    """The best earlier week, if there is one yet, and the runs that make up this week with the candidate.

    Both cross harness versions, since a point lost with each deploy is a slide too.
    """
    healthy = [run for run in history if run.healthy][:MEMORY]
    recent, earlier = healthy[: WEEK - 1], healthy[WEEK - 1 :]
    if len(earlier) < RUNS_FOR_A_FLOOR:
        return [], recent
    weeks = (earlier[start : start + WEEK] for start in range(max(1, len(earlier) - WEEK + 1)))
    return max(weeks, key=lambda week: fmean([run.pass_rate for run in week])), recent
