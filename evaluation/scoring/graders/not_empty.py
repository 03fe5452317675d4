"""The agent said something."""

from pathlib import Path

from evaluation.scoring.graders.base import Grader, verdict
from evaluation.trial import Answer, Case, Score


class NotEmpty(Grader):
    async def grade(self, case: Case, answer: Answer, folder: Path | None) -> Score:
        # Instruments record content only on request. A trace with neither side was not seen to be empty.
        return verdict(bool(answer.output.strip()) or not case.task, "The output is empty.")
