from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.scoring.graders import patterns
from tests.evaluation.scoring.graders.grading import passes, prepared, scores

LAST_LINE = "output_pattern: 'A: (.*)', expected_pattern: '#### (.*)'"


@pytest.mark.parametrize(
    ("kind", "config", "expected", "right", "wrong"),
    [
        ("exact", "", "a\nb ", [" a\r\nb\n"], ["A\nb", "a b"]),
        ("exact", "ignore_case: true", "Café", ["CAFE\u0301"], ["cafe"]),
        ("exact", "value: 1.10", None, ["1.10"], ["1.1"]),
        ("exact", "value: 007", "7", ["007"], ["7"]),
        ("exact", "value: True", None, ["True"], ["true"]),
        ("exact", LAST_LINE, "x\n#### b", ["A: a\nA: b"], ["A: b\nA: a", "b"]),
        ("exact", "output_pattern: '(.*)'", "b", ["a\nb\n"], ["b\na"]),
        ("exact", r"output_pattern: '\d+'", "12", ["3 or 12"], ["12 or 3"]),
        ("contains", "", "Paris", ["in Paris."], ["paris", ""]),
        ("contains", "value: sorry, negate: true, ignore_case: yes", None, ["Done"], ["Sorry!"]),
        ("regex", r"pattern: '^\d{3}$'", None, ["123\n"], ["1234"]),
        ("regex", "ignore_case: true", "colou?r", ["a COLOR"], ["colr"]),
        ("regex", "pattern: 'x*', negate: true", None, [], ["", "y"]),
        ("numeric", "", "1,000", ["1000.0", "2 cost $1,000.", "1e3", "5-1000"], ["-1000", "1.000", "none"]),
        ("numeric", "", "-0.5", ["−.5", "-1/2", "so -$0.50"], ["0.5", "1/0", "1-0.5"]),
        ("numeric", "", "5", ["5%"], ["1,5", "1.2.5", "5e999999999", "5" * 5000]),
        ("numeric", "", "9007199254740993", [], ["9007199254740992"]),
        ("numeric", "tolerance: 0.1", "1", ["1.1", "0.9"], ["1.11"]),
        ("numeric", "relative_tolerance: 0.01", "-200", ["-202"], ["-203"]),
        ("numeric", LAST_LINE, "9 * 2\n#### 18", ["A: 18 eggs"], ["18", "A: 17 or 18"]),
        ("choice", "", "B", ["b", "(B) Paris", "I think B.", "Not A. Answer: **B**"], ["A or B", "Bob"]),
        ("choice", "", "A", ["A is right", "The answer is A."], ["A cat", "The answer is A or B"]),
        ("choice", "choices: [safe, not safe]", "not safe", ["It is Not Safe."], ["safe", "unsafe"]),
        ("choice", "choices: [1.10, 1.1, no]", "1.10", ["1.10"], ["1.1", "no"]),
    ],
)
def test_right_answers_pass_and_wrong_ones_fail(kind, config, expected, right, wrong):
    found = passes(prepared(kind, config), *right, *wrong, expected=expected)
    assert found == [True] * len(right) + [False] * len(wrong)


def test_failure_says_what_was_expected_and_what_came():
    assert scores(prepared("exact"), "Lyon", expected="Paris")[0].reason == 'Expected "Paris", got "Lyon".'


def test_slow_pattern_leaves_the_score_unmeasured(monkeypatch):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.05)
    (score,) = scores(prepared("regex", "pattern: '^(a|aa)+$'"), "a" * 80 + "b")
    assert score.passed is None
    assert "Simplify" in score.reason


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.decimals(-(10**12), 10**12, places=3))
def test_number_equals_itself_however_it_is_written(number):
    written = [f"{number:,}", f"It is {number:f}.", f"{number:e}", str(number + Decimal("0.001"))]
    assert passes(prepared("numeric"), *written, expected=str(number)) == [True, True, True, False]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("0123456789٣²,./-−$eE+ AIB()"))
def test_any_output_gets_a_verdict(output):
    assert passes(prepared("numeric"), output, expected="1") != [None]
    assert passes(prepared("choice"), output, expected="A") != [None]
