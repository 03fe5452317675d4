"""An agent that is one call to a model, with the task as the user's message."""

from pathlib import Path
from typing import Any

from evaluation.harnesses.base import Ask, Harness
from evaluation.trial import Answer, Case, ToolUse
from everdict.outbound.responses import TooSlow
from everdict.providers.chat import Message, Rejected, Reply, Tool
from everdict.providers.spec import check_parameters
from everdict.specs import Id, Ref
from everdict.supplies import Supplies

_SILENCES = {
    "cut_off": "The model reached its token limit before it wrote anything.",
    "refused": "The model refused to answer.",
}


class ModelHarness(Harness, tag="model"):
    """`tools` are offered but never run: the calls that the model asks for are there to be graded."""

    model: Id | Ref
    system: str = ""
    parameters: dict[str, Any] = {}
    tools: list[Tool] = []

    def __post_init__(self) -> None:
        check_parameters(self.parameters)

    def models(self) -> list[Ref]:
        return [Ref.of(self.model)]

    def connect(self, supplies: Supplies) -> Ask:
        client = supplies.model(self.model)

        async def ask(case: Case, trial: int, folder: Path | None) -> Answer:
            limit = case.timeout or self.timeout
            try:
                reply = await client.chat(
                    [Message("user", case.task)],
                    system=self.system,
                    tools=self.tools,
                    parameters=self.parameters,
                    # Past the model's own time-out the provider has stalled, which is not the agent's fault.
                    deadline=limit if limit < client.spec.timeout else None,
                )
            except TooSlow as error:
                return Answer(failure=f"Timed out: {error}", latency=limit)
            except Rejected as error:
                return Answer(failure=str(error))
            return _answer(reply)

        return ask


def _answer(reply: Reply) -> Answer:
    calls = [ToolUse(call.name, call.arguments) for call in reply.tool_calls]
    failure = "" if reply.text or calls else _SILENCES.get(reply.stop, "")
    return Answer(reply.text, failure, reply.latency, calls, bill=reply.bill)
