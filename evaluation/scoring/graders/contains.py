"""The output holds the expected text somewhere."""

from evaluation.scoring.graders.base import quoted, verdict
from evaluation.scoring.graders.text import TextGrader, comparable
from evaluation.trial import Score
from everdict.errors import Invalid


class Contains(TextGrader):
    ignore_case: bool = False
    negate: bool = False

    def check_expected(self, expected: str) -> None:
        if not expected:
            raise Invalid("is empty, and every output contains that. Give the text to look for.")

    async def compare(self, output: str, expected: str) -> Score:
        found = comparable(expected, self.ignore_case) in comparable(output, self.ignore_case)
        finding = "contains" if found else "does not contain"
        return verdict(found != self.negate, f"The output {finding} {quoted(expected)}.")
