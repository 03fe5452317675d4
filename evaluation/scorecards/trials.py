"""The jobs of a trial: ask the agent and grade its answer, then ask each judge. Each ends in a checkpoint."""

from collections.abc import Awaitable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from msgspec import Struct

from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.models import CaseRow, read_case
from evaluation.harnesses.folders import trial_folder
from evaluation.scorecards import panel
from evaluation.scorecards.models import Detail, Scorecard, Trial, answer_from, read_detail, read_scores
from evaluation.scoring import graders
from evaluation.scoring.graders import Grade
from evaluation.scoring.judge import judge
from evaluation.trial import Answer, Case, Score
from everdict.database import Table, among, as_text, json_text
from everdict.errors import Halt, Outage
from everdict.spend.ledger import Call
from everdict.spend.usage import Bill
from schedules.targets import Job, Work

_ANSWERS = Table(
    Trial, ("scorecard_id", "case_id", "number", "outcome", "scores", "latency", "reason", "detail", "output")
)
_SCORES = Table(Trial, _ANSWERS.columns, key=3, update=("outcome", "scores"))
_NO_BILL = Bill()
_NO_FOLDER = nullcontext()


class _Trial(Struct):
    row: int
    number: int
    case: Case
    graders: dict[str, Grade]
    answer: Answer | None = None
    scores: dict[str, Score] = {}


class Trials:
    """One worker's hand in a scorecard. With `asks` off, it only scores answers that are given or stored."""

    def __init__(self, work: Work, scorecard: Scorecard, *, asks: bool = True) -> None:
        self._work, self._scorecard, self._supplies = work, scorecard, work.supplies
        pins = scorecard.pins
        self._supplies.model_versions = pins.models
        judges = panel.judges_of(scorecard.workspace, pins)
        self._judges = {name: (spec, self._supplies.model(spec.model)) for name, spec in judges.items()}
        self._shared = self._build(Case(task=""))
        self._harness = HARNESSES.spec(scorecard.harness) if asks and scorecard.harness else None
        if self._harness:
            self._ask = self._harness.connect(self._supplies)

    def jobs(self, wanted: Sequence[tuple[int, int]]) -> list[Job]:
        """What is left to do for these (case row, trial number) pairs."""
        rows, numbers = {row for row, _ in wanted}, [number for _, number in wanted]
        stored = self._scorecard.trials.filter(
            among("case", rows), number__range=(min(numbers), max(numbers))
        )
        columns = ("outcome", as_text("scores"), as_text("detail"), "output", "reason", "latency")
        found = {trial[:2]: trial[2:] for trial in stored.values_list("case", "number", *columns)}
        cases = {}
        for row, body in CaseRow.objects.filter(among("pk", rows)).values_list("pk", "body"):
            case = read_case(body)
            cases[row] = case, self._build(case) if case.graders else self._shared
        jobs: list[Job] = []
        for row, number in wanted:
            trial = _Trial(row, number, *cases[row])
            if (earlier := found.get((row, number))) is None:
                jobs += [partial(self._attempt, trial)] if self._harness else []
            elif earlier[0] == "pending":
                _, scores, detail, output, reason, latency = earlier
                trial.answer = answer_from(output, reason, latency, read_detail(detail))
                trial.scores = read_scores(scores)
                jobs.append(partial(self._resume, trial))
        return jobs

    async def score(self, row: int, case: Case, answer: Answer) -> list[Job]:
        """Store and grade an answer that cost nothing here, such as a trace's. Gives its judges' jobs."""
        return await self._record(_Trial(row, 0, case, self._shared), answer, None, None)

    async def give_up(self, row: int, cause: str, number: int = 0) -> None:
        """Store a trial as errored, for want of an answer."""
        stored = (
            self._scorecard.pk,
            row,
            number,
            "errored",
            "{}",
            None,
            self._supplies.scrub(cause),
            "{}",
            "",
        )
        await self._work.checkpoint(_ANSWERS, stored, done=1, errors=1)

    def _build(self, case: Case) -> dict[str, Grade]:
        specs = self._scorecard.pins.graders_for(case)
        return {name: graders.build(spec, self._supplies) for name, spec in specs.items()}

    async def _attempt(self, trial: _Trial) -> list[Job]:
        assert self._harness
        needs_folder = self._harness.needs_folder or trial.case.files
        try:
            with trial_folder(trial.case.files) if needs_folder else _NO_FOLDER as folder:
                answer = await self._ask(trial.case, trial.number, folder)
                return await self._record(trial, answer, folder, Call("agent", self._harness.id, answer.bill))
        except Outage as outage:
            if trial.answer:
                raise  # A grader's halt, with the answer stored.
            await self.give_up(trial.row, str(outage), trial.number)
            if isinstance(outage, Halt):
                raise
            return []

    async def _record(
        self, trial: _Trial, answer: Answer, folder: Path | None, call: Call | None
    ) -> list[Job]:
        # Graders run first: they cost nothing, and may need the folder, which does not outlast a crash.
        halt = None if answer.failure else await self._grade(trial, answer, folder)
        trial.answer = answer = self._supplies.scrub(answer)
        detail = Detail(
            answer.tool_calls, answer.transcript, None if answer.bill == _NO_BILL else answer.bill
        )
        outcome = "failed" if answer.failure else self._outcome(trial)
        columns = (answer.latency, answer.failure, json_text(detail), answer.output)
        await self._store(_ANSWERS, trial, outcome, call, *columns)
        if halt:
            raise halt
        return self._judging(trial) if outcome == "pending" else []

    async def _resume(self, trial: _Trial) -> list[Job]:
        assert trial.answer
        halt = await self._grade(trial, trial.answer, None)
        await self._store_scores(trial, None)
        if halt:
            raise halt
        return self._judging(trial)

    async def _grade(self, trial: _Trial, answer: Answer, folder: Path | None) -> Halt | None:
        """A halt is handed back, to be raised once the answer that was paid for is safe."""
        halt = None
        for name, grade in trial.graders.items():
            if name not in trial.scores:
                try:
                    trial.scores[name] = self._supplies.scrub(await grade(trial.case, answer, folder))
                except Halt as error:
                    halt, trial.scores[name] = error, Score(None, reason=self._supplies.scrub(str(error)))
        return halt

    def _judging(self, trial: _Trial) -> list[Job]:
        return [partial(self._judge, trial, name) for name in self._judges if name not in trial.scores]

    async def _judge(self, trial: _Trial, name: str) -> None:
        assert trial.answer
        spec, client = self._judges[name]
        score, bill = await judge(spec, client, trial.case, trial.answer)
        trial.scores[name] = self._supplies.scrub(score)
        await self._store_scores(trial, Call("judge", spec.id, bill) if bill else None)

    def _outcome(self, trial: _Trial) -> str:
        if len(trial.scores) < len(trial.graders) + len(self._judges):
            return "pending"
        findings = [score.passed for score in trial.scores.values()]
        return "failed" if False in findings else "errored" if None in findings else "passed"

    def _store_scores(self, trial: _Trial, call: Call | None) -> Awaitable[None]:
        return self._store(_SCORES, trial, self._outcome(trial), call, None, "", "{}", "")

    def _store(
        self, table: Table, trial: _Trial, outcome: str, call: Call | None, *answer: object
    ) -> Awaitable[None]:
        row = (self._scorecard.pk, trial.row, trial.number, outcome, json_text(trial.scores), *answer)
        return self._work.checkpoint(table, row, call, done=outcome != "pending", errors=outcome == "errored")
