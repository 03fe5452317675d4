"""An agent that is a program: it gets the task as an argument or on standard input, and prints its answer."""

from pathlib import Path
from typing import ClassVar, Self

from msgspec.structs import replace

from evaluation.harnesses.base import Ask
from evaluation.harnesses.code import CodeHarness
from evaluation.trial import MAX_OUTPUT_BYTES, Answer, Case
from everdict.children.commands import Command, split
from everdict.children.environment import resolve
from everdict.children.functions import fingerprint
from everdict.children.process import with_last_words
from everdict.errors import within
from everdict.supplies import Supplies


class CommandHarness(CodeHarness, tag="command"):
    needs_folder: ClassVar[bool] = True

    command: str | list[str]

    def __post_init__(self) -> None:
        self._words()

    def locate(self, folder: Path) -> Self:
        command = Command.find(self._words(), (folder / self.folder).resolve(), self.env, installed=False)
        return replace(self, folder=str(command.folder), fingerprint=fingerprint(command.scripts()))

    def check_runnable(self) -> None:
        # A host without the project, such as a cluster's web server, is not where it runs.
        if Path(self.folder).is_dir():
            Command.find(self._words(), Path(self.folder), self.env)

    def connect(self, supplies: Supplies) -> Ask:
        command = Command.pinned(self._words(), Path(self.folder), self.env, self.fingerprint)
        env = resolve(self.env, supplies)
        takes_task = command.mentions("task")

        async def ask(case: Case, trial: int, folder: Path | None) -> Answer:
            assert folder is not None
            done = await command.run(
                {"task": case.task, "case_id": case.id, "trial": trial},
                starting_files=case.files,
                cwd=folder,
                env=env,
                stdin="" if takes_task else case.task,
                timeout=case.timeout or self.timeout,
                limit=MAX_OUTPUT_BYTES,
            )
            failure = done.failure and with_last_words(f"The command {done.failure}", done.stderr)
            return Answer(output=done.stdout.removesuffix("\n"), failure=failure, latency=done.seconds)

        return ask

    def _words(self) -> list[str]:
        with within("command"):
            return split(self.command, ("task", "case_id", "trial"))
