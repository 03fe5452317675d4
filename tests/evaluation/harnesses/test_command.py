import pytest
from msgspec.structs import replace

from evaluation.harnesses.command import CommandHarness
from evaluation.harnesses.folders import trial_folder
from evaluation.trial import Case
from everdict.errors import Halt, Invalid
from everdict.specs import parse
from tests.everdict.children.support import Bench, write


def located(folder, command, **more):
    return parse(CommandHarness, {"id": "cli", "command": command, **more}).locate(folder)


def answer(harness, bench=None, **case):
    bench, case = bench or Bench(), Case(**{"id": "c1", "task": "hi", **case})
    ask = harness.connect(bench)
    with trial_folder(case.files) as folder:
        return bench.run(lambda: ask(case, 2, folder))[0]


@pytest.mark.parametrize("task", ["$(echo ran)", 'it\'s "so"', "--help", "a  b\nc *", "{{trial}}", ""])
def test_task_arrives_as_one_literal_argument(tmp_path, task):
    harness = located(tmp_path, "printf [%s] {{ task }} {{case_id}}-{{trial}}")
    assert answer(harness, task=task).output == f"[{task}][c1-2]"


def test_task_goes_to_standard_input_when_no_argument_takes_it(tmp_path):
    assert answer(located(tmp_path, "cat")).output == "hi"


@pytest.mark.parametrize(
    "command", ["./bin/agent.sh", "sh bin/agent.sh", "{{project}}/bin/agent.sh", "python -m tool"]
)
def test_project_paths_work_from_the_fresh_folder(tmp_path, command):
    write(tmp_path / "bin/agent.sh", "#!/bin/sh\nls").chmod(0o755)
    write(tmp_path / "tool.py", "import os; print(*os.listdir())")
    assert answer(located(tmp_path, command), files={"start.txt": ""}).output == "start.txt"


def test_starting_files_and_tasks_are_not_taken_for_project_paths(tmp_path):
    write(tmp_path / "notes.txt", "project")
    (tmp_path / "test").mkdir()
    assert answer(located(tmp_path, "cat notes.txt"), files={"notes.txt": "case"}).output == "case"
    assert answer(located(tmp_path, "echo test . {{task}}"), task="notes.txt").output == "test . notes.txt"


def test_non_zero_exit_fails_with_what_was_printed(tmp_path):
    got = answer(located(tmp_path, "sh -c 'echo part; echo no key >&2; exit 2'"))
    assert (got.output, got.failure) == ("part", "The command exited with code 2: no key")


def test_case_time_out_outranks_the_harness(tmp_path):
    assert "timed out after 0.05 s" in answer(located(tmp_path, "sleep 600"), timeout=0.05).failure


def test_variables_come_from_values_secrets_and_the_host(tmp_path):
    env = {"A": "plain", "B": {"secret": "key"}, "C": {"env": "HOST"}}
    harness = located(tmp_path, "sh -c 'echo $A $B $C'", env=env)
    assert (harness.secrets(), harness.variables()) == (["key"], ["HOST"])
    assert answer(harness, Bench({"key": "hidden"}, {"HOST": "lent"})).output == "plain hidden lent"


def test_script_is_content_and_a_log_is_not(tmp_path):
    write(tmp_path / "agent.sh", "echo one")
    write(tmp_path / "calls.log", "")
    harness = located(tmp_path, "sh agent.sh calls.log")
    write(tmp_path / "calls.log", "a call")
    assert harness.locate(tmp_path / "elsewhere") == harness
    write(tmp_path / "agent.sh", "echo two")
    assert harness.locate(tmp_path) != harness
    with pytest.raises(Halt, match="changed after"):
        answer(harness)


def test_program_missing_on_the_worker_halts(tmp_path):
    with pytest.raises(Halt, match="was not found"):
        answer(replace(located(tmp_path, "cat"), command="no-such-agent"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "must start with the program"),
        ("{{task}}", "must start with the program"),
        ("./no-such-agent", "was not found"),
        ("./plain.sh", "chmod"),
        ("echo 'open", "quotes"),
        ("echo {{tsak}}", 'Did you mean "task"'),
        ("echo {{task}} | cat", "needs a shell"),
        ("sh -ec 'echo {{task}}'", "as code"),
        (["env", "bash", "-c", "echo {{task}}"], "as code"),
    ],
)
def test_command_that_cannot_work_is_refused(tmp_path, command, cause):
    write(tmp_path / "plain.sh", "")
    with pytest.raises(Invalid, match=f"^command: .*{cause}"):
        located(tmp_path, command)
