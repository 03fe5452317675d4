"""Tells a trace as one conversation, though each model call in it repeats all that went before."""

from collections import Counter
from typing import Any, Self

import msgspec
from msgspec import Struct

from evaluation.harnesses.body import as_text
from evaluation.traces.spans.messages import Turn, conversation, decoded
from evaluation.traces.spans.span import Span
from evaluation.trial import ToolUse


class Step(Struct, frozen=True):
    """A span with its content read."""

    span: Span
    role: str
    input: Any
    output: Any
    leaf: bool

    @classmethod
    def of(cls, span: Span, leaf: bool) -> Self:
        return cls(span, span.role(), span.input(), span.output(), leaf)

    def heard(self) -> list[Turn]:
        return self.span.instructions() + self._turns(self.input, "user")

    def said(self) -> list[Turn]:
        return self._turns(self.output, "assistant")

    def _turns(self, value: Any, role: str) -> list[Turn]:
        if (turns := conversation(value)) or value is None or self.role != "model":
            return turns
        return [{"role": role, "content": as_text(value)}]


def transcript(steps: list[Step], first: Step, last: Step) -> list[Turn]:
    """`first` holds the trace's input and `last` its output."""
    models = [step for step in steps if step.role == "model"]
    # A framework and the client under it may both record one call.
    wrappers = {step.span.parent for step in models if step.output is not None}
    calls = {step.span.id: (step.heard(), step.said()) for step in models if step.span.id not in wrappers}
    results = {
        _fingerprint(decoded(turn["content"]))
        for heard, _ in calls.values()
        for turn in heard
        if turn["role"] == "tool"
    }
    told: Counter[bytes] = Counter()
    turns: list[Turn] = []
    for step in steps:
        if step.span.id in calls:
            heard, said = calls[step.span.id]
            turns += _untold(heard, told)
            turns += said
            told.update(map(_fingerprint, said))
        elif step is not first and step is not last and _worth_telling(step, results):
            turns.append(_action(step))
    return _untold(first.heard(), told) + turns + _untold(last.said(), told)


def tool_calls(steps: list[Step], turns: list[Turn]) -> list[ToolUse]:
    """The tools that ran. Where none has a span of its own, those that a model asked for."""
    ran = [ToolUse(step.span.tool(), decoded(step.input)) for step in steps if step.role == "tool"]
    return ran or [ToolUse(**call) for turn in turns for call in turn.get("tool_calls", ())]


def _untold(turns: list[Turn], told: Counter[bytes]) -> list[Turn]:
    """A user who says "yes" twice in one conversation is told twice."""
    here: Counter[bytes] = Counter()
    untold = []
    for turn in turns:
        here[key := _fingerprint(turn)] += 1
        if here[key] > told[key]:
            told[key] += 1
            untold.append(turn)
    return untold


def _worth_telling(step: Step, results: set[bytes]) -> bool:
    if step.role == "tool":
        return bool(step.span.error) or _fingerprint(decoded(step.output)) not in results
    return step.role == "step" and step.leaf and bool(step.span.error or step.output is not None)


def _action(step: Step) -> Turn:
    turn = {
        "role": step.role,
        "name": step.span.tool(),
        "input": decoded(step.input),
        "content": "" if step.output is None else as_text(step.output),
    }
    return {**turn, "error": step.span.error} if step.span.error else turn


def _fingerprint(value: Any) -> bytes:
    return msgspec.json.encode(value, order="sorted")
