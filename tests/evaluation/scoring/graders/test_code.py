from functools import partial

import pytest

from evaluation.scoring.graders import build, prepare
from evaluation.trial import Answer, Case, Score
from everdict.errors import Halt
from tests.evaluation.scoring.graders.grading import passes, prepared, scores
from tests.everdict.children.support import Bench, write


def test_command_reads_the_output_and_decides_by_its_exit_code(tmp_path):
    write(tmp_path / "check.sh", 'test "$(cat)" = "$1" || { echo differs; exit 1; }')
    spec = prepared("command", "command: 'sh check.sh {{expected}}'", tmp_path)
    right, wrong = scores(spec, "a b", "c", expected="a b")
    assert right.passed
    assert wrong == Score(False, 0.0, "The command exited with code 1: differs")


def test_command_sees_what_the_agent_left_but_runs_the_projects_script(tmp_path):
    write(tmp_path / "project/check.sh", "grep -q fixed result.txt")
    write(tmp_path / "trial/check.sh", "exit 0")
    spec = prepared("command", "command: sh check.sh", tmp_path / "project")
    for text in ("fixed", "broken"):
        write(tmp_path / "trial/result.txt", text)
        assert passes(spec, "", folder=tmp_path / "trial") == [text == "fixed"]


@pytest.mark.parametrize(
    "config", ["command: sleep 600, timeout: 0.05", "command: sh -c no-such-tool", "command: sh -c 'kill $$'"]
)
def test_command_that_breaks_leaves_the_score_unmeasured(config):
    assert passes(prepared("command", config), "") == [None]


def test_function_returns_a_bool_a_score_or_a_finding(tmp_path):
    write(tmp_path / "check.py", "import json\ndef f(output): return json.loads(output)")
    spec = prepared("python", "function: 'check.py:f', threshold: 0.5", tmp_path)
    returned = {
        "true": True,
        "false": False,
        "0.5": True,
        "0.4": False,
        '{"pass": false, "score": 0.9, "reason": "rude"}': False,
        '{"reason": "x"}': None,
        '{"passed": false, "score": 1}': None,
        '"no"': None,
        "null": None,
        "NaN": None,
        "raises": None,
    }
    found = scores(spec, *returned)
    assert [score.passed for score in found] == list(returned.values())
    assert found[4] == Score(False, 0.9, "rude")


def test_cases_with_their_own_options_share_a_child(tmp_path):
    source = """
        import os
        def f(output, expected, options):
            return {"pass": output == expected * options["n"], "reason": str(os.getpid())}
    """
    write(tmp_path / "check.py", source)
    bench = Bench()
    specs = [prepared("python", f"function: 'check.py:f', options: {{n: {n}}}", tmp_path) for n in (1, 2)]
    case = Case(task="t", expected="a")
    one, two = bench.run(*(partial(build(spec, bench), case, Answer("aa"), None) for spec in specs))
    assert (one.passed, two.passed, one.reason) == (False, True, two.reason)


def test_edited_function_runs_only_once_prepared_again(tmp_path):
    write(tmp_path / "check.py", "def f(output): return True")
    spec = prepared("python", "function: 'check.py:f'", tmp_path)
    assert prepare(spec, None) == spec
    write(tmp_path / "check.py", "def f(output): return False")
    with pytest.raises(Halt, match="changed after"):
        scores(spec, "")
    assert passes(prepare(spec, None), "") == [False]
