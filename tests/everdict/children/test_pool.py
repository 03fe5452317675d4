import asyncio
import venv
from functools import partial

import pytest

from everdict.children.functions import Function
from everdict.children.pool import Pool
from everdict.errors import Halt
from tests.everdict.children.support import Bench, eventually, has_line, is_gone, write

MOODY = """
    import os, sys, time
    def f(mood):
        print("noise", flush=True)
        os.write(1, b"\\x1e{}\\n")
        if mood == "crash": os.kill(os.getpid(), 9)
        if mood == "exit": sys.exit(4)
        if mood == "hang": time.sleep(600)
        if mood == "raise": raise KeyError("gone")
        if mood == "flood": return "x" * 20_000
        if mood == "odd": return object()
        return sys.stdin.read() + mood
"""


def pooled(folder, target="agent.py:f", **options):
    bench, pool = Bench(), Pool(Function(target, folder, **options), ("trial",), {}, 10_000)
    bench.on_close(pool.close)
    return bench, lambda first, timeout=60: pool.call(first, {"trial": 7}, timeout)


def replies(folder, *firsts, together=False, **options):
    bench, call = pooled(folder, **options)
    return bench.run(*(partial(call, first) for first in firsts), together=together)


@pytest.mark.parametrize(
    ("mood", "cause"),
    [
        ("crash", "killed by signal 9"),
        ("exit", "exited with code 4"),
        ("hang", "timed out"),
        ("raise", "KeyError: 'gone'"),
        ("flood", "more than 10,000 bytes"),
        ("odd", "neither text nor JSON"),
    ],
)
def test_a_call_that_breaks_costs_only_itself(tmp_path, mood, cause):
    write(tmp_path / "agent.py", MOODY)
    bench, call = pooled(tmp_path)
    broken = partial(call, mood, 0.2 if mood == "hang" else 60)
    before, during, after = bench.run(partial(call, "a"), broken, partial(call, "b"), together=True)
    assert (before.value, after.value) == ("a", "b")
    assert cause in during.failure


def test_child_is_reused_and_ends_with_the_pool(tmp_path):
    write(tmp_path / "agent.py", "import os\ndef f(_): return os.getpid()")
    (pid,) = {reply.value for reply in replies(tmp_path, *range(20))}
    assert is_gone(pid)


def test_instant_calls_share_a_few_children(tmp_path):
    write(tmp_path / "agent.py", "import os\ndef f(_): return os.getpid()")
    assert len({reply.value for reply in replies(tmp_path, *range(200), together=True)}) < 30


def test_slow_calls_all_run_at_once(tmp_path):
    source = """
        import os, time
        def f(number):
            open(f"here/{number}", "w").close()
            while len(os.listdir("here")) < 6: time.sleep(0.01)
            return number
    """
    write(tmp_path / "agent.py", source)
    (tmp_path / "here").mkdir()
    assert [reply.value for reply in replies(tmp_path, *range(6), together=True)] == list(range(6))


def test_module_that_loads_only_once_still_answers_every_call(tmp_path):
    write(tmp_path / "agent.py", "import os, time\nos.mkdir('lock')\ndef f(n): time.sleep(0.1); return n")
    assert [reply.value for reply in replies(tmp_path, *range(4), together=True)] == list(range(4))


def test_async_function_keeps_one_loop(tmp_path):
    source = """
        import asyncio
        loops = set()
        async def f(_, trial):
            loops.add(asyncio.get_running_loop())
            return [len(loops), trial]
    """
    write(tmp_path / "agent.py", source)
    assert replies(tmp_path, 1, 2)[1].value == [1, 7]


def test_cancelled_call_ends_its_child_and_spares_those_waiting(tmp_path):
    source = """
        import os, time
        def f(wait):
            if wait: print(os.getpid(), file=open("pid", "w"), flush=True)
            time.sleep(wait)
            return "done"
    """
    write(tmp_path / "agent.py", source)
    bench, call = pooled(tmp_path)

    async def cancel():
        running = asyncio.create_task(call(600))
        await asyncio.to_thread(eventually, lambda: has_line(tmp_path / "pid"))
        dropped, waiting = asyncio.create_task(call(0)), asyncio.create_task(call(0))
        await asyncio.sleep(0)
        running.cancel()
        dropped.cancel()
        await asyncio.wait([running, dropped])
        return is_gone((tmp_path / "pid").read_text()), (await waiting).value

    assert bench.run(cancel) == [(True, "done")]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import missing_library", r"No module named 'missing_library' \(.*agent.py, line 1\)"),
        ("def f(:", "SyntaxError"),
        ("def g(task): ...", "no attribute 'f'"),
        ("def f(task, colour): ...", "'colour'.*any of: trial"),
        ("raise SystemExit('set API_KEY')", "set API_KEY"),
    ],
)
def test_function_that_cannot_be_loaded_halts_with_the_cause(tmp_path, source, cause):
    write(tmp_path / "agent.py", source)
    with pytest.raises(Halt, match=cause):
        replies(tmp_path, 1, 2, together=True)


def test_project_may_have_modules_named_like_ours(tmp_path):
    write(tmp_path / "schedules.py", "WHEN = 'mine'")
    write(tmp_path / "evaluation/trial.py", "from schedules import WHEN\ndef f(_): return WHEN")
    assert replies(tmp_path, 1, target="evaluation.trial:f")[0].value == "mine"


def test_function_runs_in_the_named_virtual_environment(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    (packages,) = tmp_path.glob(".venv/lib/*/site-packages")
    write(packages / "only_here.py", "NAME = 'found'")
    write(packages / "noisy.pth", "import sys; print('starting up')")
    write(tmp_path / "agent.py", "import only_here\ndef f(_): return only_here.NAME")
    assert replies(tmp_path, 1, venv=".venv")[0].value == "found"
