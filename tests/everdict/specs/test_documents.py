import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from everdict import specs
from everdict.errors import Invalid
from everdict.specs import documents


def load(text):
    return specs.plain(documents.load(text))


def test_only_jsons_spellings_are_numbers_and_booleans():
    text = "[1, -2.5, 1e3, true, ~, '1', 007, no, 2024-01-02, 12:30, 0x1f, .inf]"
    assert load(text) == [
        1,
        -2.5,
        1000.0,
        True,
        None,
        "1",
        "007",
        "no",
        "2024-01-02",
        "12:30",
        "0x1f",
        ".inf",
    ]


@pytest.mark.parametrize("text", ["version: 1.10", '{"version": 1.10}'])
def test_a_decimal_keeps_its_spelling_where_text_is_wanted(text):
    assert specs.parse(dict[str, str], documents.load(text)) == {"version": "1.10"}
    assert specs.parse(dict[str, float], documents.load(text)) == {"version": 1.1}


def test_a_file_saved_on_windows_is_read():
    assert load(documents.decode("\ufeff---\r\na: é\r\nb: |\r\n  x\r\n".encode())) == {"a": "é", "b": "x\n"}
    assert load('{\r\n\t"a": "\\ud83d\\ude00"\r\n}') == {"a": "😀"}


def test_merged_keys_yield_to_the_mappings_own_and_to_earlier_ones():
    merged = load("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")
    assert merged["c"] == {"x": 3, "y": 1, "z": 2}


def test_a_tag_builds_no_object():
    assert load("!!python/object/apply:os.getpid []") == []


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", 'line 3: the key "a" appears twice'),
        ('{"a": 1, "a": 2}', 'the key "a" appears twice'),
        ("a: 1\n---\nb: 2", "a second document"),
        ("cron: */5 * * * *", "line 1: "),
        ("a: {{task}}", "starts with {"),
        ("[a]: b", "a key must be text"),
        ("a: &a [*a]", "names no earlier anchor"),
        ("```yaml\na: 1\n```", "Remove the Markdown fence"),
        ("a:\xa01\nb: 2", "no-break spaces"),
        ('// note\n{\n"a": 1}', "Remove the // comment"),
        ("a: \x01", "is not YAML text"),
        pytest.param("[" * 100_000, "more than 64 levels", id="deep"),
        pytest.param("[]" * (documents.MAX_BRACKETS + 1), "brackets", id="wide"),
        pytest.param("- " * 65, "more than 64 levels", id="deep blocks"),
        ("{expected: 1,000}", "Quote text that holds a comma"),
        pytest.param(ALIASES, "aliases expand to more than", id="aliases"),
    ],
)
def test_a_doubtful_document_is_refused_with_its_cause(text, message):
    with pytest.raises(Invalid) as refusal:
        load(text)
    assert message in str(refusal.value)


WORDS = st.text("ab1.: é#-\n'\"", max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**20), 10**20) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
seeded = settings(max_examples=100, derandomize=True, deadline=None, database=None)


@seeded
@given(VALUES)
def test_what_json_and_yaml_writers_write_is_read_back(value):
    assert load(json.dumps(value)) == load(yaml.safe_dump(value)) == value


@seeded
@given(st.lists(st.sampled_from([*"a1:-[]{},&*!|>'\"#? \n\t\ud800", "<<: ", "---\n"]), max_size=12))
def test_any_text_gives_json_values_or_a_refusal(pieces):
    with suppress(Invalid):
        value = load("".join(pieces))
        assert json.loads(json.dumps(value)) == value
