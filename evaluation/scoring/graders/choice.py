"""The output picks the expected one among a few choices."""

import re
from typing import Annotated

import msgspec

from evaluation.scoring.graders.base import quoted, verdict
from evaluation.scoring.graders.text import TextGrader
from evaluation.trial import Score
from everdict.errors import Invalid
from everdict.specs import Text

_DRESSING = " \t\r\n*_`'\"()[].:!"
# In "A cat" and "I think", the letter is a word.
_NOT_A_WORD = r"(?!I['’]|[AI] (?!is\b|because\b|or\b|and\b)[a-z])"


class Choice(TextGrader):
    """An output that hedges between choices picks none."""

    choices: Annotated[list[Text], msgspec.Meta(min_length=2, max_length=1000)] = []

    @property
    def _options(self) -> list[str]:
        return self.choices or list("ABCDEFGHIJ")

    def check_expected(self, expected: str) -> None:
        if self._named(expected) is None:
            listed = ", ".join(self._options[:20])
            raise Invalid(f"{quoted(expected)} is not one of {listed}. List the grader's choices.")

    async def compare(self, output: str, expected: str) -> Score:
        wanted, picked = self._named(expected), self._named(output) or self._picked(output)
        got = picked or f"no single choice in {quoted(output)}"
        return verdict(picked == wanted, f"Expected {wanted}, got {got}.")

    def _named(self, text: str) -> str | None:
        if text in self._options:
            return text
        bare = text.strip(_DRESSING).casefold()
        return next((one for one in self._options if one.strip(_DRESSING).casefold() == bare), None)

    def _picked(self, output: str) -> str | None:
        longest_first = sorted(self._options, key=len, reverse=True)
        names = (re.escape(one) if len(one) == 1 else f"(?i:{re.escape(one)})" for one in longest_first)
        option = rf"(?<![^\W_]){_NOT_A_WORD}(?:{'|'.join(names)})(?![^\W_])"
        alone = rf"({option})(?!\W{{1,4}}(?:or\W{{1,4}}|and\W{{1,4}})?{option})"
        lead_in = r"(?i:\b(?:answer|choice)(?: is|\W{0,2}[:=]))\W{0,8}"
        if declared := re.findall(lead_in + alone, output):
            return self._named(declared[-1])
        mentioned = {self._named(mention) for mention in set(re.findall(option, output))}
        return mentioned.pop() if len(mentioned) == 1 else None
