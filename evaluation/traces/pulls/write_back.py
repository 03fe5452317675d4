"""Puts scores on their traces. The source makes a repeat harmless, so what is in doubt is sent again."""

from datetime import timedelta
from functools import partial

from django.db.models import F

from evaluation.scorecards.models import Trial
from evaluation.scoring.lineup import JUDGE_PREFIX, lineup
from evaluation.traces.models import Pull, Sighting
from evaluation.traces.pulls.feeds import CHUNK_SIZE
from evaluation.traces.pulls.spec import pins_of
from evaluation.traces.sources.base import Reader
from evaluation.traces.trace import Finding
from evaluation.trial import Score
from everdict.errors import Outage
from schedules.engine import chunks
from schedules.models import ACTIVE
from schedules.targets import Work

KEEP_TRYING = timedelta(days=7)

_SCORED = (Trial.Outcome.PASSED, Trial.Outcome.FAILED)


async def write(work: Work, reader: Reader, pull: int, cases: list[int]) -> None:
    """A failure is noted on the pull, and stops nothing."""
    owed = await work.commit(partial(_owed, pull, cases))
    if not owed:
        return
    try:
        refused = await reader.write([finding for findings in owed.values() for finding in findings])
    except Outage as outage:
        refused = {findings[0].trace.id: str(outage) for findings in owed.values()}
    written = [case for case, findings in owed.items() if findings[0].trace.id not in refused]
    cause = work.supplies.scrub(next(iter(refused.values()), ""))
    await work.commit(partial(_record, pull, written, cause))


def plan_arrears(pull: Pull) -> None:
    """Add chunks for the scores that the feed's recent pulls could not write."""
    recent = pull.feed.pulls.filter(end__gt=pull.end - KEEP_TRYING, run__payload__write_back=True)
    for earlier in recent.exclude(run__status__in=ACTIVE).filter(
        written__lt=F("run__done") - F("run__errors")
    ):
        unwritten = earlier.sightings.filter(written=False).exclude(case=None)
        cases = list(unwritten.values_list("case", flat=True))
        groups = (cases[start : start + CHUNK_SIZE] for start in range(0, len(cases), CHUNK_SIZE))
        chunks.add(pull.run, ({"write": group, "pull": earlier.pk} for group in groups))


def _owed(pull_id: int, cases: list[int]) -> dict[int, list[Finding]]:
    pull = Pull.objects.select_related("run__scorecard").get(pk=pull_id)
    pins = pins_of(pull.run)
    scorers = [*lineup(pins.graders), *(JUDGE_PREFIX + judge.id for judge in pins.judges)]
    unwritten = {it.case_id: it for it in pull.sightings.filter(case__in=cases, written=False)}
    trials = pull.run.scorecard.trials.filter(case__in=unwritten, outcome__in=_SCORED)
    owed = {}
    for trial in trials.defer("output", "detail"):
        sighting = unwritten[trial.case_id]
        # A trace that failed was never graded, but it must not look better for that.
        scores = trial.findings or dict.fromkeys(
            scorers, Score(False, 0.0, f"The agent failed: {trial.reason}")
        )
        owed[trial.case_id] = [
            Finding(
                sighting.listed,
                sighting.root_span,
                name.removeprefix(JUDGE_PREFIX),
                score,
                name.startswith(JUDGE_PREFIX),
            )
            for name, score in scores.items()
            if score.passed is not None
        ]
    return owed


def _record(pull: int, cases: list[int], cause: str) -> None:
    count = Sighting.objects.filter(pull=pull, case__in=cases, written=False).update(written=True)
    Pull.objects.filter(pk=pull).update(written=F("written") + count, refusal=cause or F("refusal"))
