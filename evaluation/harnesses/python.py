"""An agent that is a Python function, called in a child process."""

from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from evaluation.harnesses.base import Ask
from evaluation.harnesses.code import CodeHarness
from evaluation.trial import MAX_OUTPUT_BYTES, Answer, Case
from everdict.children.environment import resolve
from everdict.children.functions import Function, Target
from everdict.children.pool import Pool
from everdict.supplies import Supplies

OFFERED = ("case_id", "trial", "metadata", "folder")


class PythonHarness(CodeHarness, tag="python"):
    """The function takes the task. It returns text, or a dict with `output` and what else it can report."""

    function: Target
    venv: str | None = None

    def locate(self, folder: Path) -> Self:
        function = Function(self.function, (folder / self.folder).resolve(), self.venv)
        return replace(self, folder=str(function.folder), fingerprint=function.inspect())

    def connect(self, supplies: Supplies) -> Ask:
        function = Function(self.function, Path(self.folder), self.venv, self.fingerprint)
        pool = Pool(function, OFFERED, resolve(self.env, supplies), MAX_OUTPUT_BYTES)
        supplies.on_close(pool.close)

        async def ask(case: Case, trial: int, folder: Path | None) -> Answer:
            named = {
                "case_id": case.id,
                "trial": trial,
                "metadata": case.metadata,
                "folder": folder and str(folder),
            }
            reply = await pool.call(case.task, named, case.timeout or self.timeout, folder)
            if reply.failure:
                return Answer(failure=f"{self.function} {reply.failure}", latency=reply.seconds)
            output = reply.value.get("output", reply.value) if isinstance(reply.value, dict) else reply.value
            text = output if isinstance(output, str) else msgspec.json.encode(output).decode()
            return Answer(text, latency=reply.seconds)

        return ask
