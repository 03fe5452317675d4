"""A Python function decides, in a child process."""

from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from evaluation.scoring.graders.base import Grade, verdict
from evaluation.scoring.graders.code import CodeGrader, shared_pool
from evaluation.trial import Answer, Case, Score
from everdict.children.environment import resolve
from everdict.children.functions import Function, Target
from everdict.errors import Outage
from everdict.supplies import Supplies

OFFERED = ("expected", "task", "case_id", "metadata", "tool_calls", "transcript", "folder", "options")


class _Finding(msgspec.Struct, forbid_unknown_fields=True):
    passed: bool | None = msgspec.field(name="pass", default=None)
    score: float | None = None
    reason: str | None = None


class PythonGrader(CodeGrader):
    """The function takes the output. It returns a bool, a score, or `{"pass", "score", "reason"}`."""

    function: Target
    venv: str | None = None
    threshold: float = 1.0
    options: dict[str, Any] = {}

    def locate(self, folder: Path) -> Self:
        function = Function(self.function, (folder / self.folder).resolve(), self.venv)
        return replace(self, folder=str(function.folder), fingerprint=function.inspect())

    def connect(self, supplies: Supplies) -> Grade:
        function = Function(self.function, Path(self.folder), self.venv, self.fingerprint)
        pool = shared_pool(supplies, function, OFFERED, resolve(self.env, supplies))

        async def grade(case: Case, answer: Answer, folder: Path | None) -> Score:
            named = {
                "expected": case.expected,
                "task": case.task,
                "case_id": case.id,
                "metadata": case.metadata,
                "tool_calls": answer.tool_calls,
                "transcript": answer.transcript,
                "folder": folder and str(folder),
                "options": self.options,
            }
            reply = await pool.call(answer.output, named, self.timeout, folder)
            if reply.failure:
                raise Outage(f"{self.function} {reply.failure}")
            return self._read(reply.value)

        return grade

    def _read(self, value: object) -> Score:
        if isinstance(value, bool):
            return verdict(value, f"{self.function} returned False.")
        try:
            found = msgspec.convert(value if isinstance(value, dict) else {"score": value}, _Finding)
        except msgspec.ValidationError:
            found = _Finding()
        if found.passed is not None:
            score = float(found.passed) if found.score is None else found.score
            return Score(found.passed, score, found.reason or "")
        if found.score is not None:
            reason = found.reason or f"Scored {found.score:g}. The threshold is {self.threshold:g}."
            return Score(found.score >= self.threshold, found.score, reason)
        raise Outage(f'{self.function} must return a bool, a number, or {{"pass", "score", "reason"}}.')
