"""The agent's answer was cheap enough."""

from pathlib import Path

from evaluation.scoring.graders.base import Grader
from evaluation.trial import Answer, Case, Score
from everdict.specs import Usd


class Cost(Grader):
    max_usd: Usd

    async def grade(self, case: Case, answer: Answer, folder: Path | None) -> Score:
        usd = answer.bill.usd
        if usd is None:
            return Score(None, reason="The call is unpriced. Report its usage and a model with a price.")
        if usd <= self.max_usd:
            return Score(True, usd)
        return Score(False, usd, f"Cost ${usd:g}, over ${self.max_usd:g}.")
