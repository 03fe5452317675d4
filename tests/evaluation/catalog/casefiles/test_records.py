import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.catalog.casefiles import Fields, read_cases
from everdict.errors import Invalid

A, B = '{"task": "a", "expected": "1"}', '{"task": "b", "expected": "2"}'


def read(name, text):
    return read_cases(name, text.encode(), Fields())


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.jsonl", f"\ufeff{A}\r\n\r\n{B}"),
        ("c.JSON", f"{A}\n{B}\n"),
        ("c.jsonl", f"[{A},\n{B}]"),
        ("c.json", f'{{"task": "maths", "authors": [{{"name": "x"}}], "examples": [{A}, {B}]}}'),
        ("c.yml", "cases:\n- {task: a, expected: 1}\n- task: b\n  expected: 2\n"),
    ],
)
def test_every_usual_layout_gives_the_same_cases(name, text):
    assert read(name, text) == read("c.csv", "task,expected\na,1\nb,2\n")


@pytest.mark.parametrize("value", ["007", "no", "1.10", "2024-01-02", "1e3", "True", "12:30", "1_000"])
def test_an_expected_value_stays_the_text_that_was_written(value):
    assert read("c.yaml", f"- task: a\n  expected: {value}\n")[0].expected == value
    assert read("c.csv", f"task,expected\na,{value}\n")[0].expected == value


def test_structures_become_json_text_whose_numbers_keep_their_spelling():
    [case] = read("c.jsonl", '{"task": {"z": [1.10, true], "é": null}, "expected": 2.50}')
    assert (case.task, case.expected) == ('{"z": [1.10, true], "é": null}', "2.50")
    assert read("c.yaml", "- task: [True, 007, 1.10]")[0].task == '[true, "007", 1.10]'


def test_a_data_frames_nan_is_a_missing_value():
    assert read("c.jsonl", '{"task": "a", "expected": NaN}')[0].expected is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{A}\n\n{{"task": "b",}}\n', "c.jsonl: line 3, column"),
        (f'{A}\n{B}\n{{"expected": "3"}}', "line 3: has no task"),
        (f"{A}\n[1]", "line 2: must have keys"),
        (f'{A}\n{{"task": "b", "task": "c"}}', 'line 2: the key "task" appears twice'),
        (f'{A}\n{{"task": "\\u0000"}}', "line 2, task: holds a NUL"),
        (f'{A}\n{{"task": "b", "x": ["\\ud800"]}}', "line 2, x[0]: holds half"),
        (f"```json\n{A}\n```", "Remove the Markdown fence"),
        (f'{{"train": [{A}], "test": [{B}]}}', "several lists: train, test"),
        pytest.param('{"task": ' + "[" * 100 + "]" * 100 + "}", "more than 64 levels", id="deep"),
        pytest.param("[" * 100_000, "more than 64 levels", id="deeper"),
        pytest.param('{"task": ' + "9" * 5000 + "}", "number that is too long", id="long number"),
        pytest.param(json.dumps({"task": "x" * 8_000_001}), "longer than 8,000,000", id="long text"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(Invalid) as refusal:
        read("c.jsonl", text)
    assert message in str(refusal.value)


def test_an_unknown_format_is_refused_with_the_known_ones():
    with pytest.raises(Invalid, match=r"c\.xls: has an unknown format\. Save it as \.jsonl"):
        read("c.xls", "")


KEYS = st.sampled_from(["id", "task", "expected", "tags", "graders", "timeout", "files", "metadata", "x"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a[{:,\0\ud800 1", max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=3), max_size=3), st.sampled_from(["c.json", "c.yaml"]))
def test_any_document_gives_cases_with_distinct_ids_or_a_refusal(rows, name):
    with suppress(Invalid):
        cases = read(name, json.dumps([{"task": "t"} | row for row in rows]))
        assert len({case.id for case in cases if case.id}) == len(rows)
