"""The output's number equals the expected one."""

import re
from fractions import Fraction
from typing import Annotated

import msgspec

from evaluation.scoring.graders.base import quoted, verdict
from evaluation.scoring.graders.text import TextGrader
from evaluation.trial import Score
from everdict.errors import Invalid

MAX_DIGITS = 1000

# Taken whole, even if malformed, so that "1,5" is never read as 5. A dash after a word is no minus.
_CANDIDATE = re.compile(
    r"(?=[-−.\d])(?:(?<![\w)])[-−][$€£¥]?)?(?:\d|(?<![\w.])\.\d)(?:[.,/]?\d)*+(?:[eE][-+]?\d+)?"
)
_UP_TO_LAST_DIGIT = re.compile(r".*\d", re.DOTALL)
_WELL_FORMED = re.compile(r"-?((?!0)\d{1,3}(,\d{3})+|\d*)(\.\d+)?([eE][-+]?\d{1,3})?|-?\d+/0*[1-9]\d*")
_SIGNS = str.maketrans("−", "-", "$€£¥")

Margin = Annotated[float, msgspec.Meta(ge=0)]


class Numeric(TextGrader):
    """Reads the last number of the output. What `output_pattern` picks must hold exactly one."""

    tolerance: Margin = 0.0
    relative_tolerance: Margin = 0.0

    def check_expected(self, expected: str) -> None:
        _only_number(expected)

    async def compare(self, output: str, expected: str) -> Score:
        wanted = _only_number(expected)
        found = _CANDIDATE.findall(output, 0 if self.output_pattern else _last_word_with_digit(output))
        if not found or (self.output_pattern and len(found) > 1):
            return verdict(False, f"Expected the number {expected}, got {quoted(output)}.")
        got = _read(found[-1])
        margin = max(Fraction(str(self.tolerance)), Fraction(str(self.relative_tolerance)) * abs(wanted))
        close = got is not None and abs(got - wanted) <= margin
        return verdict(close, f"Expected the number {expected}, got {quoted(found[-1])}.")


def _last_word_with_digit(text: str) -> int:
    """Where it starts. No number holds a space, so a long output need not be searched before that."""
    if (upto := _UP_TO_LAST_DIGIT.match(text)) is None:
        return len(text)
    return text.rfind(" ", 0, upto.end()) + 1


def _only_number(text: str) -> Fraction:
    found = _CANDIDATE.findall(text)
    if len(found) != 1 or (number := _read(found[0])) is None:
        raise Invalid(f"{quoted(text)} is not one number, like 1,234.5. Pick it out with expected_pattern.")
    return number


def _read(candidate: str) -> Fraction | None:
    text = candidate.translate(_SIGNS)
    if len(text) > MAX_DIGITS or not _WELL_FORMED.fullmatch(text):
        return None
    return Fraction(text.replace(",", ""))
