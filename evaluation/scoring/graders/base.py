"""What every grader has in common."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import ClassVar, Self

from evaluation.trial import Answer, Case, Score
from everdict.specs import Spec
from everdict.supplies import Supplies

Grade = Callable[[Case, Answer, Path | None], Awaitable[Score]]
"""Scores an answer, given the trial's folder if it has one."""


class Grader(Spec):
    """Its fields are its config. Override `grade`, or `connect` if there is something to set up."""

    runs_code: ClassVar[bool] = False

    def locate(self, folder: Path) -> Self:
        """Resolve paths against the project's folder, check them, and fingerprint the code they name."""
        return self

    def check(self, case: Case) -> None:
        """Raise `Invalid` if no answer to this case could be graded."""

    def connect(self, supplies: Supplies) -> Grade:
        return self.grade

    async def grade(self, case: Case, answer: Answer, folder: Path | None) -> Score:
        raise NotImplementedError


def verdict(passed: bool, otherwise: str) -> Score:
    return Score(True, 1.0) if passed else Score(False, 0.0, otherwise)


def quoted(text: str) -> str:
    """Long text is cut between words: half of a secret would not be recognised and scrubbed."""
    if len(text) > 200:
        text = "".join(text[:200].rsplit(maxsplit=1)[:-1]) + "…"
    return f'"{text}"'
