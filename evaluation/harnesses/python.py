"""An agent that is a Python function, called in a child process."""

from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from evaluation.harnesses import reported
from evaluation.harnesses.base import Ask
from evaluation.harnesses.body import as_text
from evaluation.harnesses.code import CodeHarness
from evaluation.trial import MAX_OUTPUT_BYTES, Answer, Case
from everdict.children.environment import resolve
from everdict.children.functions import Function, Target
from everdict.children.interpreter import Reply
from everdict.children.pool import Pool
from everdict.specs import Id, Ref
from everdict.supplies import Supplies

if TYPE_CHECKING:
    from everdict.providers.client import ModelClient

OFFERED = ("case_id", "trial", "metadata", "folder")


class PythonHarness(CodeHarness, tag="python"):
    """The function takes the task. It returns text, or a dict with `output` and what else it can report."""

    function: Target
    venv: str | None = None
    priced_as: Id | Ref | None = None

    def models(self) -> list[Ref]:
        return [Ref.of(self.priced_as)] if self.priced_as else []

    def locate(self, folder: Path) -> Self:
        function = Function(self.function, (folder / self.folder).resolve(), self.venv)
        return replace(self, folder=str(function.folder), fingerprint=function.inspect())

    def connect(self, supplies: Supplies) -> Ask:
        function = Function(self.function, Path(self.folder), self.venv, self.fingerprint)
        pool = Pool(function, OFFERED, resolve(self.env, supplies), MAX_OUTPUT_BYTES)
        supplies.on_close(pool.close)
        model = supplies.model(self.priced_as) if self.priced_as else None

        async def ask(case: Case, trial: int, folder: Path | None) -> Answer:
            named = {
                "case_id": case.id,
                "trial": trial,
                "metadata": case.metadata,
                "folder": folder and str(folder),
            }
            reply = await pool.call(case.task, named, case.timeout or self.timeout, folder)
            return self._read(reply, model)

        return ask

    def _read(self, reply: Reply, model: "ModelClient | None") -> Answer:
        def broken(how: str) -> Answer:
            return Answer(failure=f"{self.function} {how}", latency=reply.seconds)

        if reply.failure:
            return broken(reply.failure)
        if reply.value is None:
            return broken("returned None. Return the answer.")
        if not isinstance(reply.value, dict) or reply.value.keys().isdisjoint(("output", "tool_calls")):
            return Answer(as_text(reply.value), latency=reply.seconds)
        report = reply.value.get
        try:
            calls = reported.tool_calls(report("tool_calls"))
        except ValueError as error:
            return broken(f"returned something unreadable ({error}).")
        return Answer(
            "" if report("output") is None else as_text(report("output")),
            latency=reply.seconds,
            tool_calls=calls,
            transcript=reported.transcript(report("transcript")),
            bill=reported.bill(report("usage"), report("usd"), model),
        )
