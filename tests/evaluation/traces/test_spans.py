import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.traces.spans import span as names
from evaluation.traces.spans.span import Span
from evaluation.traces.spans.tree import assemble
from evaluation.trial import ToolUse
from everdict.spend.usage import Usage

CALL = {"name": "find", "arguments": {"order": 7}}


def span(name, parent="", start=0, kind=None, given=None, said=None, error="", more=()):
    attributes = {"openinference.span.kind": kind, "input.value": given, "output.value": said, **dict(more)}
    return Span(name, parent, name, start, start + 1, error, attributes)


def trace(*spans):
    return assemble("t", spans, "case")


def turn(role, content, **more):
    return {"role": role, "content": content, **more}


def tokens(count):
    return {"gen_ai.usage.input_tokens": count}


@pytest.mark.parametrize(
    ("recorded", "task"),
    [
        ('{"question": "Hi"}', "Hi"),
        ({"args": [], "kwargs": {"query": "Hi"}}, "Hi"),
        ({"messages": [turn("user", "Earlier"), turn("assistant", "Yes"), turn("user", "Hi")]}, "Hi"),
        ({"messages": [[{"type": "human", "content": "Hi"}]]}, "Hi"),
        (
            [turn("user", [{"type": "text", "text": "Hi"}, {"type": "image", "source": "AAAA"}])],
            "Hi\n[image]",
        ),
        ('{"question": "Hi", "plan": "gold"}', '{"question": "Hi", "plan": "gold"}'),
        (
            {"messages": [turn("user", "Hi")], "plan": 1},
            '{"messages":[{"role":"user","content":"Hi"}],"plan":1}',
        ),
        ('{"role": "admin", "name": "Ann"}', '{"role": "admin", "name": "Ann"}'),
        ("[urgent] help", "[urgent] help"),
        (0, "0"),
    ],
)
def test_the_task_is_unwrapped_only_where_nothing_is_lost(recorded, task):
    assert trace(span("root", given=recorded)).task == task


@pytest.mark.parametrize(
    ("asks", "result"),
    [
        (
            turn("assistant", None, tool_calls=[{"function": {"name": "find", "arguments": '{"order": 7}'}}]),
            turn("tool", "packed", tool_call_id="1"),
        ),
        (
            turn("assistant", [{"type": "tool_use", "name": "find", "input": {"order": 7}}]),
            turn("user", [{"type": "tool_result", "content": "packed"}]),
        ),
        (
            {"role": "assistant", "parts": [{"type": "tool_call", **CALL}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "response": "packed"}]},
        ),
    ],
    ids=["openai", "anthropic", "genai"],
)
@pytest.mark.parametrize("tool_span", [True, False])
def test_an_agents_loop_is_told_once(asks, result, tool_span):
    hi, done = turn("user", "Hi"), turn("assistant", "Packed.")
    found = trace(
        span("server"),
        span("first", "server", 1, "LLM", json.dumps([hi]), json.dumps([asks])),
        *[span("find", "server", 2, "TOOL", '{"order": 7}', "packed")] * tool_span,
        span("second", "server", 3, "LLM", json.dumps([hi, asks, result]), json.dumps([done])),
    )
    told = [hi, turn("assistant", "", tool_calls=[CALL]), turn("tool", "packed"), done]
    assert (found.task, found.answer.output, found.answer.transcript) == ("Hi", "Packed.", told)
    assert found.answer.tool_calls == [ToolUse(**CALL)]


def test_words_that_were_really_repeated_stay():
    turns = [turn("user", "Yes"), turn("assistant", "Sure?"), turn("user", "Yes"), turn("assistant", "Sure?")]
    calls = [span(f"call{n}", "root", n, "LLM", turns[:n], [turns[n]]) for n in (1, 3)]
    assert trace(span("root"), *calls).answer.transcript == turns


def test_flattened_messages_keep_their_order_past_ten():
    flat = {
        f"llm.input_messages.{n}.message.{key}": value
        for n in sorted(range(12), key=str)
        for key, value in turn("user", str(n)).items()
    }
    found = trace(span("chat", kind="LLM", more=flat))
    assert [it["content"] for it in found.answer.transcript] == [str(n) for n in range(12)]


def test_retrieved_documents_and_recovered_errors_reach_the_judge():
    found = trace(
        span("root", given="Hi", said="Hello"),
        span("search", "root", 1, "RETRIEVER", more={"retrieval.documents.0.document.content": "30 days"}),
        span("find", "root", 2, "TOOL", error="Timed out"),
    )
    assert found.answer.failure == ""
    assert "30 days" in found.answer.transcript[0]["content"]
    assert found.answer.transcript[1]["error"] == "Timed out"


def test_an_empty_answer_is_not_replaced_by_a_models_words():
    found = trace(span("root", given="Hi", said=""), span("chat", "root", 1, "LLM", "Hi", "Hello"))
    assert found.answer.output == ""


@pytest.mark.parametrize(("root", "total"), [(None, 30), (30, 30), (45, 45), (20, 30)])
def test_usage_is_the_larger_of_a_spans_own_and_what_is_below(root, total):
    found = trace(
        span("root", more=tokens(root)),
        span("wrapper", "root", more=tokens(10)),
        span("inner", "wrapper", more=tokens("10")),
        span("other", "root", more=tokens(20)),
    )
    assert found.answer.bill.usage == Usage(total)


@pytest.mark.parametrize(
    "attributes", [{"case": 7}, {"metadata.case": "7"}, {"metadata": '{"case": 7}'}, {"tag.tags": ["case=7"]}]
)
def test_the_tag_is_found_wherever_it_was_put(attributes):
    assert trace(span("root"), span("chat", "root", more=attributes)).tag == "7"


def test_a_very_deep_trace_is_read():
    chain = [span(f"s{n}", f"s{n - 1}" if n else "", more=tokens(1)) for n in range(3000)]
    assert trace(*chain).answer.bill.usage == Usage(1)


WORDS = st.sampled_from(
    [
        *("role", "content", "parts", "type", "text", "messages", "message", "choices", "tool_calls"),
        *("name", "function", "args", "kwargs", "input", "user", "tool", "tool_use", "LLM", "0", ""),
    ]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
KEYS = st.sampled_from([*names.KIND, *names.INPUT, *names.OUTPUT, *names.TOKENS[0], *names.USD, "tag.tags"])
FLAT = st.lists(WORDS, max_size=3).map(lambda steps: ".".join(["llm.input_messages.0", *steps]))
SPANS = st.builds(
    span, st.sampled_from("abc"), st.sampled_from(["", *"abcd"]), more=st.dictionaries(KEYS | FLAT, VALUES)
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(SPANS, max_size=3))
def test_any_spans_make_a_trace_of_text(spans):
    found = trace(*spans)
    assert isinstance(found.task + found.answer.output + found.tag, str)
    assert found.answer.bill.usage.input_tokens >= 0
