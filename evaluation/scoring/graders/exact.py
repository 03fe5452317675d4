"""The output is the expected text."""

from evaluation.scoring.graders.base import quoted, verdict
from evaluation.scoring.graders.text import TextGrader, comparable
from evaluation.trial import Score


class Exact(TextGrader):
    ignore_case: bool = False

    async def compare(self, output: str, expected: str) -> Score:
        same = comparable(output, self.ignore_case) == comparable(expected, self.ignore_case)
        return verdict(same, f"Expected {quoted(expected)}, got {quoted(output)}.")
