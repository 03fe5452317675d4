"""Turns a trace's spans into what was asked, what came back, and what it took."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import astuple

from evaluation.harnesses.body import as_text
from evaluation.harnesses.reported import REPORTED
from evaluation.traces.spans.messages import conversation, decoded
from evaluation.traces.spans.span import MODEL, Span
from evaluation.traces.spans.transcript import Step, tool_calls, transcript
from evaluation.traces.trace import Trace
from evaluation.trial import Answer
from everdict.spend.usage import Bill, Usage

_ASKING = {"input", "inputs", "question", "query", "prompt", "task", "message", "text"}
_WRAPPERS = _ASKING | {"output", "answer", "response", "result", "content"}

Children = dict[str, list[Span]]


def assemble(trace_id: str, found: Iterable[Span], tag: str) -> Trace:
    """Spans are exported as they end, so a trace is finished once its root is here."""
    by_id = {span.id: span for span in found if span.id}
    children: Children = defaultdict(list)
    for span in sorted(by_id.values(), key=lambda span: span.start):
        children[span.parent if span.parent in by_id else ""].append(span)
    spans = list(children[""])
    for span in spans:
        spans += children[span.id]
    if not spans:
        return Trace(trace_id, finished=False, unreadable="The trace has no root span.")
    root = next((span for span in children[""] if not span.parent), spans[0])
    steps = {span.id: Step.of(span, leaf=not children[span.id]) for span in spans}
    outer = _outermost(steps, children)
    first, last = (outer[0], outer[-1]) if outer else (steps[root.id], steps[root.id])
    task, output = _text(first, first.input, "user"), _text(last, last.output, "assistant")
    in_order = sorted(steps.values(), key=lambda step: step.span.start)
    turns = transcript(in_order, first, last)
    if turns == [{"role": "user", "content": task}, {"role": "assistant", "content": output}]:
        turns = []
    failure = root.error or last.span.error or ("The trace never finished." if root.end is None else "")
    latency = max(span.end or span.start for span in children[""]) - spans[0].start
    return Trace(
        trace_id,
        task,
        Answer(output, failure, max(latency, 0), tool_calls(in_order, turns), turns, _bill(spans, children)),
        finished=not root.parent and root.end is not None,
        root_span=root.id,
        tag=next(filter(None, (span.tag(tag) for span in spans)), "") if tag else "",
    )


def _outermost(steps: dict[str, Step], children: Children) -> list[Step]:
    """The highest spans that recorded anything. A web server's span above them records nothing."""
    found, open_spans = [], list(children[""])
    for span in open_spans:
        step = steps[span.id]
        if step.input is None and step.output is None:
            open_spans += children[span.id]
        else:
            found.append(step)
    speaking = [step for step in found if step.role not in ("tool", "embedding")]
    return sorted(speaking or found, key=lambda step: step.span.start)


def _text(step: Step, value: Any, role: str) -> str:
    """The words themselves, where taking them out of their wrapping loses nothing."""
    match inner := decoded(value):
        case None:
            return ""
        case {"args": [only], "kwargs": dict(named)} if not named:
            return _text(step, only, role)
        case {"args": [], "kwargs": dict(named)}:
            return _text(step, named, role)
        case dict() if len(inner) == 1 and inner.keys() <= _WRAPPERS:
            return _text(step, next(iter(inner.values())), role)
        case {"messages": _} if len(inner) > 1 and step.role != "model":
            return as_text(value)
    said = [turn["content"] for turn in conversation(inner) if turn["role"] == role]
    return as_text(said[-1] if said else value)


def _bill(spans: list[Span], children: Children) -> Bill:
    tokens = _counted_once(spans, children, lambda span: astuple(span.usage())[:4])
    costs = {span.id: usd for span in spans if (usd := span.usd()) is not None}
    usd = _counted_once(spans, children, lambda span: (costs.get(span.id, 0),))[0] if costs else None
    model = next(filter(None, (span.first(MODEL) for span in spans)), "")
    return Bill(str(model), Usage(*tokens), usd, REPORTED if costs else "")


def _counted_once(
    spans: list[Span], children: Children, amounts: Callable[[Span], tuple[Any, ...]]
) -> tuple[Any, ...]:
    """A span's own figures may repeat those below it, so each counts for the larger of the two."""
    totals: dict[str, tuple[Any, ...]] = {}

    def below(parent: str) -> list[tuple[Any, ...]]:
        return [totals[child.id] for child in children[parent]]

    for span in reversed(spans):
        totals[span.id] = amounts(span)
        if parts := below(span.id):
            totals[span.id] = tuple(map(max, totals[span.id], map(sum, zip(*parts, strict=True))))
    return tuple(map(sum, zip(*below(""), strict=True)))
