import msgspec
import pytest

from evaluation.scoring.graders import KINDS, check_case, prepare, runs_code
from evaluation.trial import Case, GraderSpec
from everdict.errors import Invalid
from everdict.specs import parse
from tests.evaluation.scoring.graders.grading import prepared


@pytest.mark.parametrize(
    ("kind", "config", "message"),
    [
        ("exakt", "", 'id: .*Did you mean "exact"'),
        ("exact", "ignorecase: true", 'config.ignorecase: .*"ignore_case"'),
        ("exact", "output_pattern: '('", "config.output_pattern: .*not a regular expression"),
        ("regex", "pattern: '((a{999}){999}){999}'", "config.pattern: .*repeats too much"),
        ("regex", "pattern: '" + "(" * 40 + "a" + ")+" * 40 + "'", "config.pattern: .*repeats too much"),
        ("regex", "pattern: a, value: b", "config: .*not both"),
        ("numeric", "value: many", "config.value: .*not one number"),
        ("numeric", "tolerance: -1", "config.tolerance"),
        ("latency", "", "config.max_seconds: is required"),
        ("json_schema", "schema: {type: text}", "config.schema: is not a JSON Schema"),
        ("json_schema", "schema: {items: {$ref: other.json}}", "config.schema: .*nothing is fetched"),
        ("python", "function: check.py", "config.function: .*file.py:function"),
        ("python", "function: 'missing.py:f'", "config: .*missing.py cannot be read"),
        ("command", "command: no-such-checker", "config.command: .*not found"),
    ],
)
def test_bad_config_names_the_field_and_cause(tmp_path, kind, config, message):
    with pytest.raises(Invalid, match=f"^{message}"):
        prepared(kind, config, tmp_path)


def test_config_must_be_a_mapping():
    with pytest.raises(Invalid, match="config: must be a mapping"):
        parse(GraderSpec, {"id": "exact", "config": ["x"]})


@pytest.mark.parametrize(
    ("kind", "config", "expected", "cause"),
    [
        ("exact", "", None, "no expected value"),
        ("numeric", "expected_pattern: '#### (.*)'", "18", "does not match expected_pattern"),
        ("numeric", "", "9 * 2 = 18", "not one number"),
        ("contains", "", " ", "is empty"),
        ("regex", "", "(", "not a regular expression"),
        ("choice", "", "Paris", "not one of A, B"),
        ("tool_called", "", None, "names no tool"),
        ("command", "command: 'test {{expected}}'", None, "is missing"),
    ],
)
def test_case_that_can_never_be_graded_is_refused(kind, config, expected, cause):
    with pytest.raises(Invalid, match=rf"^expected: .*{cause}.*\(grader {kind}\)"):
        check_case(prepared(kind, config), Case(task="t", expected=expected))


def test_prepared_config_is_typed_and_survives_storage(tmp_path):
    spec = prepared("numeric", "value: 1.10, tolerance: 0.50")
    assert spec.config == {"value": "1.10", "tolerance": 0.5}
    assert prepare(msgspec.json.decode(msgspec.json.encode(spec), type=GraderSpec), tmp_path) == spec


def test_only_the_users_own_code_needs_the_operator():
    assert {kind for kind in KINDS if runs_code(GraderSpec(id=kind))} == {"command", "python"}
