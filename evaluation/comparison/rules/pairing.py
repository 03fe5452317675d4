"""Which cases of two runs may be compared: those with the same id, content and scoring."""

from collections.abc import Sequence

from msgspec.structs import replace

from evaluation.comparison.rules.diff import Overlap
from evaluation.scorecards.tally import Marks, Tally
from everdict.specs import digest


def overlap(run: Tally, candidate: Tally) -> Overlap:
    if same_cases(run, candidate):
        return Overlap(shared=len(candidate.ids))
    namesakes = _namesakes(run, candidate)
    unedited = [(old, new) for old, new in namesakes if run.content[old] == candidate.content[new]]
    shared = sum(run.scoring[old] == candidate.scoring[new] for old, new in unedited)
    return Overlap(
        shared=shared,
        added=len(candidate.ids) - len(namesakes),
        removed=len(run.ids) - len(namesakes),
        edited=len(namesakes) - len(unedited),
        scored_differently=len(unedited) - shared,
    )


def align(run: Tally, candidate: Tally) -> Tally:
    """`run` in the candidate's order and with its tags. A case that does not pair has no trials."""
    if same_cases(run, candidate):
        return replace(run, tags=candidate.tags)
    places = {
        old: new
        for old, new in _namesakes(run, candidate)
        if run.content[old] == candidate.content[new] and run.scoring[old] == candidate.scoring[new]
    }

    def column(counts: list[int]) -> list[int]:
        ordered = [0] * len(candidate.ids)
        for old, new in places.items():
            ordered[new] = counts[old]
        return ordered

    def sparse(counts: dict[int, int]) -> dict[int, int]:
        return {places[old]: count for old, count in counts.items() if old in places}

    def moved(marks: Marks) -> Marks:
        return Marks(sparse(marks.passed), sparse(marks.failed))

    return replace(
        candidate,
        planned=column(run.planned),
        passed=column(run.passed),
        failed=column(run.failed),
        errored=column(run.errored),
        scorers={name: moved(run.marks(name)).packed() for name in run.scorers},
    )


def arrange(runs: Sequence[Tally], candidate: Tally, traces: bool) -> tuple[Sequence[Tally], bool]:
    """The runs as the test should read them, and whether that is paired by case.

    Traffic is paired only when most of it falls in known cases. Otherwise the verdict would ignore it.
    """
    aligned = [align(run, candidate) for run in runs]
    if traces:
        known = zip(candidate.planned, *(run.planned for run in aligned), strict=True)
        in_known_cases = sum(planned for planned, *before in known if any(before))
        if 2 * in_known_cases <= sum(candidate.planned) and all(scored_alike(run, candidate) for run in runs):
            return runs, False
    return aligned, True


def common_ground(run: Tally, candidate: Tally, traces: bool) -> int:
    """Zero if the two cannot be compared, and larger the more they share."""
    return scored_alike(run, candidate) if traces else overlap(run, candidate).shared


def scored_alike(run: Tally, candidate: Tally) -> bool:
    return set(run.scoring) == set(candidate.scoring)


def suite(tally: Tally, traces: bool) -> str:
    """A digest that is equal for runs that planned the same trials, or for traffic that was scored alike."""
    return digest(
        sorted(set(tally.scoring)) if traces else (tally.ids, tally.content, tally.scoring, tally.planned)
    )


def same_cases(run: Tally, candidate: Tally) -> bool:
    return run.ids == candidate.ids and run.content == candidate.content and run.scoring == candidate.scoring


def _namesakes(run: Tally, candidate: Tally) -> list[tuple[int, int]]:
    places = {case_id: old for old, case_id in enumerate(run.ids)}
    return [(places[case_id], new) for new, case_id in enumerate(candidate.ids) if case_id in places]
