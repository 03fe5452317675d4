"""The agent called a tool."""

from pathlib import Path
from typing import Any

from evaluation.scoring.graders.base import Grader, quoted, verdict
from evaluation.trial import Answer, Case, Score
from everdict.errors import Invalid
from everdict.specs import Text


class ToolCalled(Grader):
    """Without a `name`, each case's expected value names the tool. A call may have further arguments."""

    name: Text | None = None
    arguments: dict[str, Any] = {}
    negate: bool = False

    def check(self, case: Case) -> None:
        self._tool(case)

    async def grade(self, case: Case, answer: Answer, folder: Path | None) -> Score:
        tool = self._tool(case)
        calls = [call for call in answer.tool_calls if call.name == tool]
        found = any(_includes(call.arguments, self.arguments) for call in calls)
        if found:
            finding = "was called"
        elif calls:
            finding = "was called only with other arguments"
        else:
            others = ", ".join(dict.fromkeys(call.name for call in answer.tool_calls))
            finding = f"was not called. Called: {quoted(others) if others else 'nothing'}"
        return verdict(found != self.negate, f"{tool} {finding}.")

    def _tool(self, case: Case) -> str:
        if tool := (self.name or case.expected or "").strip():
            return tool
        raise Invalid("names no tool. Give the case one, or give the grader a name.", "expected")


def _includes(given: object, wanted: object) -> bool:
    if isinstance(wanted, dict):
        held = given if isinstance(given, dict) else {}
        return all(key in held and _includes(held[key], value) for key, value in wanted.items())
    return given == wanted and isinstance(given, bool) == isinstance(wanted, bool)
