"""A program decides: it reads the output on standard input, and exits with 0 for a pass."""

from pathlib import Path
from typing import Self

from msgspec.structs import replace

from evaluation.harnesses.folders import trial_folder
from evaluation.scoring.graders.base import Grade, verdict
from evaluation.scoring.graders.code import CodeGrader
from evaluation.trial import MAX_OUTPUT_BYTES, Answer, Case, Score
from everdict.children.commands import Command, split
from everdict.children.environment import resolve
from everdict.children.functions import fingerprint
from everdict.children.process import with_last_words
from everdict.errors import Invalid, within
from everdict.supplies import Supplies

# What shells exit with when a program is missing or cannot be run.
_NEVER_RAN = (126, 127)


class CommandGrader(CodeGrader):
    command: str | list[str]

    def locate(self, folder: Path) -> Self:
        command = Command.find(self._words(), (folder / self.folder).resolve(), self.env)
        return replace(self, folder=str(command.folder), fingerprint=fingerprint(command.scripts()))

    def check(self, case: Case) -> None:
        if case.expected is None and any("{{expected}}" in word for word in self._words()):
            raise Invalid("is missing, and the command uses {{expected}}. Give the case one.", "expected")

    def connect(self, supplies: Supplies) -> Grade:
        command = Command.pinned(self._words(), Path(self.folder), self.env, self.fingerprint)
        env = resolve(self.env, supplies)

        async def grade(case: Case, answer: Answer, folder: Path | None) -> Score:
            if folder is None:
                with trial_folder(case.files) as fresh:
                    return await grade(case, answer, fresh)
            self.check(case)
            done = await command.run(
                {"task": case.task, "case_id": case.id, "expected": case.expected, "output": answer.output},
                starting_files=case.files,
                cwd=folder,
                env=env,
                stdin=answer.output,
                timeout=self.timeout,
                limit=MAX_OUTPUT_BYTES,
            )
            reason = with_last_words(f"The command {done.failure}", f"{done.stdout}\n{done.stderr}")
            if done.code is None or done.code < 0 or done.code in _NEVER_RAN:
                return Score(None, reason=reason)
            return verdict(done.code == 0, reason)

        return grade

    def _words(self) -> list[str]:
        with within("command"):
            return split(self.command, ("task", "case_id", "expected", "output"))
