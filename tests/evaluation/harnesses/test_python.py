from functools import partial

import pytest

from evaluation.harnesses.folders import trial_folder
from evaluation.harnesses.python import PythonHarness
from evaluation.trial import Case, ToolUse
from everdict.errors import Halt, Invalid
from everdict.specs import parse
from tests.everdict.children.support import Bench, write


def located(folder, source, **more):
    write(folder / "agent.py", source)
    return parse(PythonHarness, {"id": "fn", "function": "agent.py:f", **more}).locate(folder)


def answers(harness, *tasks, folder=None):
    bench = Bench({"key": "hidden"})
    ask = harness.connect(bench)
    return bench.run(*(partial(ask, Case(id="c1", task=task), 2, folder) for task in tasks))


def test_function_gets_what_it_asks_for_by_name(tmp_path):
    source = (
        "import os\ndef f(question, trial, *, case_id): return [question, trial, case_id, os.getenv('K')]"
    )
    (answer,) = answers(located(tmp_path, source, env={"K": {"secret": "key"}}), "hi")
    assert answer.output == '["hi",2,"c1","hidden"]'


def test_function_may_report_usage_and_tool_calls(tmp_path):
    harness = located(tmp_path, "import json\ndef f(task): return json.loads(task)")
    report = '{"output": "ok", "usage": {"input_tokens": 5}, "usd": 0.1, "tool_calls": ["search"]}'
    full, data, nothing, garbled = answers(harness, report, '{"city": "Oslo"}', "null", '{"tool_calls": [1]}')
    assert (full.output, full.tool_calls) == ("ok", [ToolUse("search")])
    assert (full.bill.usage.input_tokens, full.bill.usd) == (5, 0.1)
    assert (data.output, data.bill.usd) == ('{"city":"Oslo"}', None)
    assert "returned None" in nothing.failure
    assert "unreadable" in garbled.failure


def test_function_works_in_the_trials_folder_if_there_is_one(tmp_path):
    harness = located(tmp_path, "def f(task): return open('data.txt').read()")
    write(tmp_path / "data.txt", "project")
    assert answers(harness, "")[0].output == "project"
    with trial_folder({"data.txt": "case"}) as folder:
        assert answers(harness, "", folder=folder)[0].output == "case"


@pytest.mark.parametrize("function", ["agent.py:f", "agent:f"])
def test_edited_code_never_runs_under_the_old_version(tmp_path, function):
    harness = located(tmp_path, "def f(task): return 'one'", function=function)
    assert harness.locate(tmp_path / "elsewhere") == harness
    write(tmp_path / "agent.py", "def f(task): return 'two'")
    with pytest.raises(Halt, match="changed after"):
        answers(harness, "")
    assert answers(harness.locate(tmp_path), "")[0].output == "two"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [({"function": "other.py:f"}, "other.py cannot be read"), ({"venv": "env"}, "venv: ")],
)
def test_missing_paths_are_refused_at_registration(tmp_path, fields, cause):
    with pytest.raises(Invalid, match=cause):
        located(tmp_path, "", **fields)
