"""The graders that look at what the agent did, or at the structure of what it said."""

import pytest

from evaluation.scoring.graders import json_schema
from evaluation.scoring.schema_check import misfit
from evaluation.trial import Answer, ToolUse
from everdict.spend.usage import Bill
from tests.evaluation.scoring.graders.grading import passes, prepared, scores


def test_tool_must_be_called_with_the_listed_arguments():
    calls = [ToolUse("book", {"seats": 1, "to": "Oslo"}), ToolUse("book", {"seats": True}), ToolUse("ask")]
    answers = [Answer(tool_calls=[call]) for call in calls]
    assert passes(prepared("tool_called", "name: book, arguments: {seats: 1}"), *answers) == [1, 0, 0]
    assert passes(prepared("tool_called", "negate: true"), *answers, expected="book") == [0, 0, 1]


def test_latency_at_the_limit_passes():
    assert passes(prepared("latency", "max_seconds: 2"), Answer(latency=2), Answer(latency=2.1)) == [1, 0]


def test_cost_of_an_unpriced_call_is_unmeasured():
    answers = [Answer(bill=Bill(usd=usd)) for usd in (0.0, 0.02, None)]
    assert passes(prepared("cost", "max_usd: 0.01"), *answers) == [True, False, None]


def test_output_must_be_json_that_fits():
    schema = "{properties: {n: {$ref: '#/$defs/small'}}, required: [n], $defs: {small: {maximum: 1.50}}}"
    outputs = ['{"n": 1}', '```json\n{"n": 1}\n```', '{"n": 2}', '{"n": NaN}', "prose", "[" * 100_000]
    found = scores(prepared("json_schema", f"schema: {schema}"), *outputs)
    assert [score.passed for score in found] == [True, True, False, False, False, False]
    assert found[2].reason.startswith("$.n: 2 is greater")


def test_endless_validation_is_stopped(monkeypatch):
    monkeypatch.setattr(json_schema, "MAX_SECONDS", 0.2)
    assert passes(prepared("json_schema", "schema: {pattern: '^(a+)+$'}"), f'"{"a" * 60}b"') == [None]


def test_validation_never_follows_a_reference_outside_the_schema(tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with pytest.raises(Exception, match="Unresolvable"):
        misfit("1", f'{{"$ref": "{(tmp_path / "other.json").as_uri()}"}}')
