import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from everdict.children.process import run, with_last_words
from everdict.errors import Halt, Outage
from tests.everdict.children.support import Bench, eventually, has_line, is_gone, write

FAMILY = "sleep 600 & echo $! > pid; wait"


def finish(argv, cwd, **options):
    return Bench().run(lambda: run(argv, cwd=cwd, **{"timeout": 60, "limit": 10**6, **options}))[0]


def test_output_errors_and_exit_code_are_kept(tmp_path):
    done = finish(["sh", "-c", "cat; echo oh >&2; exit 3"], tmp_path, stdin="one\nTwö")
    assert (done.code, done.stdout, done.stderr) == (3, "one\nTwö", "oh\n")
    assert done.failure == "exited with code 3"


def test_child_sees_only_the_variables_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setenv("EVERDICT_SECRET_KEY", "planted")
    printed = finish(["env"], tmp_path, env={"NAMED": "yes"}).stdout
    assert "NAMED=yes" in printed
    assert "planted" not in printed


def test_time_out_kills_the_whole_group(tmp_path):
    done = finish(["sh", "-c", FAMILY], tmp_path, timeout=1)
    assert (done.code, done.failure) == (None, "timed out after 1 s")
    assert eventually(lambda: is_gone((tmp_path / "pid").read_text()))


def test_cancellation_kills_the_whole_group(tmp_path):
    async def cancel():
        task = asyncio.create_task(run(["sh", "-c", FAMILY], cwd=tmp_path, timeout=600, limit=100))
        await asyncio.to_thread(eventually, lambda: has_line(tmp_path / "pid"))
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    Bench().run(cancel)
    assert eventually(lambda: is_gone((tmp_path / "pid").read_text()))


def test_what_a_finished_program_left_running_is_killed(tmp_path):
    done = finish(["sh", "-c", "sleep 600 & echo $!"], tmp_path)
    assert done.code == 0
    assert eventually(lambda: is_gone(done.stdout))


def test_daemon_that_holds_the_pipes_does_not_hold_up_the_result(tmp_path):
    script = "import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)"
    done = finish([sys.executable, "-S", "-c", script], tmp_path)
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.code == 0


@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_children_die_with_a_worker_that_is_killed(tmp_path, kill):
    script = f"""
import asyncio
from everdict.children.process import run
asyncio.run(run(["sh", "-c", {FAMILY!r}], cwd={str(tmp_path)!r}, timeout=600, limit=100))
"""
    root = Path(__file__).parents[3]
    with subprocess.Popen([sys.executable, "-c", script], cwd=root, start_new_session=True) as worker:
        started = eventually(lambda: has_line(tmp_path / "pid"))
        kill(worker.pid, signal.SIGKILL)
    assert started
    assert eventually(lambda: is_gone((tmp_path / "pid").read_text()))


def test_endless_output_is_stopped_at_the_limit(tmp_path):
    done = finish(["yes"], tmp_path, limit=1000)
    assert (len(done.stdout), done.failure) == (1000, "printed more than 1,000 bytes")


def test_program_need_not_read_its_input(tmp_path):
    assert finish(["true"], tmp_path, stdin="x" * 10**6).code == 0


def test_script_with_a_missing_interpreter_halts(tmp_path):
    script = write(tmp_path / "agent", "#!/no/such/interpreter\n")
    script.chmod(0o755)
    with pytest.raises(Halt, match="#! line"):
        finish([str(script)], tmp_path)


def test_argument_too_long_for_the_system_names_the_way_out(tmp_path):
    with pytest.raises(Outage, match="standard input"):
        finish(["true", "x" * 4_000_000], tmp_path)


def test_shortened_error_holds_no_part_of_a_cut_word():
    assert with_last_words("broke", "s3cret" * 500 + " the cause") == "broke: … the cause"
