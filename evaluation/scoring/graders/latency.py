"""The agent answered in time."""

from pathlib import Path

from evaluation.scoring.graders.base import Grader
from evaluation.trial import Answer, Case, Score
from everdict.specs import Seconds


class Latency(Grader):
    max_seconds: Seconds

    async def grade(self, case: Case, answer: Answer, folder: Path | None) -> Score:
        if answer.latency <= self.max_seconds:
            return Score(True, answer.latency)
        return Score(False, answer.latency, f"Took {answer.latency:.3f} s, over {self.max_seconds:g} s.")
