"""The shipped examples, as a new user meets them."""

import os
import pty
import select

from tests.installation import ROOT, Installation
from tests.projects import project, write
from tests.servers.mock import verdict


def test_the_retriever_runs_on_a_home_that_does_not_exist_yet(tmp_path):
    with Installation(tmp_path) as fresh:
        result = fresh.run("runschedule", ROOT / "examples/retriever/everdict.yaml", "--json")
    assert (result.code, result.err.count("Traceback")) == (0, 0)
    assert result.json["scorecard"]["trials"] == {"planned": 36, "passed": 27, "failed": 9, "errored": 0}
    assert (fresh.home / "secret_key").stat().st_mode & 0o077 == 0


def test_the_judged_example_runs_against_any_compatible_server(cli, server, tmp_path):
    text = (ROOT / "examples/judged/everdict.yaml").read_text()
    text = text.replace("    api_key_env: OPENAI_API_KEY", f"    base_url: {server.url}/v1")
    server.script = lambda request: (
        verdict("50%" not in request.text) if "Rubric" in request.text else "Hello."
    )
    scorecard = cli("runschedule", write(tmp_path, text, "everdict.yaml"), "--json").json["scorecard"]
    assert (scorecard["pass_rate"], scorecard["usage"]["unpriced_calls"]) == (0.75, 0)


def test_the_starter_project_runs_and_is_never_overwritten(cli, tmp_path):
    assert cli("init", tmp_path / "evals").code == 0
    assert "6 passed, 3 failed" in cli("runschedule", tmp_path / "evals/everdict.yaml").out
    assert cli("init", tmp_path / "evals").code == 2


def test_a_terminal_shows_a_progress_bar(install, server, tmp_path):
    server.latency = 0.05
    terminal, device = pty.openpty()
    file = write(tmp_path, project(server.url, count=2000, judges=1, concurrency=1))
    install.start("runschedule", file, stderr=device, env={"TERM": "xterm", "COLUMNS": "100"})
    shown = b""
    while b" left" not in shown or b"$" not in shown:
        assert select.select([terminal], [], [], 60)[0]
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(device)
    assert b"/2,000 trials, 0 errors" in shown
