"""What the graders that compare the output with an expected text have in common."""

import unicodedata
from pathlib import Path

from evaluation.scoring.graders.base import Grader, verdict
from evaluation.scoring.graders.patterns import Pattern, find_last, last_match
from evaluation.trial import Answer, Case, Score
from everdict.errors import Invalid, within
from everdict.specs.expressions import compiled


class TextGrader(Grader):
    """`value` stands in for every case's own `expected`."""

    value: str | None = None
    output_pattern: Pattern | None = None
    expected_pattern: Pattern | None = None

    def __post_init__(self) -> None:
        for field in ("output_pattern", "expected_pattern"):
            if pattern := getattr(self, field):
                compiled(pattern, field)
        if self.value is not None:
            with within("value"):
                self.check_expected(self.value.strip())

    @property
    def fixed(self) -> str | None:
        """What every output is compared with, if the config says."""
        return self.value

    def check_expected(self, expected: str) -> None:
        """Raise `Invalid` if nothing could be compared with this."""

    async def compare(self, output: str, expected: str) -> Score:
        raise NotImplementedError

    def check(self, case: Case) -> None:
        if self.fixed is None:
            with within("expected"):
                text = self._source(case)
                found = last_match(self.expected_pattern, text) if self.expected_pattern else text
                self.check_expected(self._required(found))

    async def grade(self, case: Case, answer: Answer, folder: Path | None) -> Score:
        expected: str | None = self._source(case)
        if self.expected_pattern and self.fixed is None:
            expected = await find_last(self.expected_pattern, str(expected))
        expected = self._required(expected)
        self.check_expected(expected)
        output = await find_last(self.output_pattern, answer.output) if self.output_pattern else answer.output
        if output is None:
            return verdict(False, f'The output does not match "{self.output_pattern}".')
        return await self.compare(output.strip(), expected)

    def _source(self, case: Case) -> str:
        source = case.expected if self.fixed is None else self.fixed
        if source is None:
            raise Invalid("there is no expected value. Give the case one, or give the grader a value.")
        return source

    def _required(self, found: str | None) -> str:
        if found is None:
            raise Invalid(f'does not match expected_pattern "{self.expected_pattern}". Change one of them.')
        return found.strip()


def comparable(text: str, ignore_case: bool) -> str:
    """Text without the differences that no reader can see: line ends, and how accents are encoded."""
    text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
    return text.casefold() if ignore_case else text
