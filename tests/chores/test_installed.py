"""Agents through the installed command, with real services that get killed."""

import asyncio
import json
import os
import posixpath
import re
import shutil
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
import yaml

from tests import projects
from tests.chores.stage import is_opening, model
from tests.installation import ROOT
from tests.servers.mock import Say
from tests.waiting import wait_for

pytestmark = pytest.mark.once


def agent(install, *arguments, **options):
    result = install.run("agent", "eve", *arguments, **options)
    assert result.code == 0, result.err
    return result


@pytest.fixture
def eve(install):
    yield partial(agent, install)
    if (install.home / "service.pid").exists():
        install.run("agent", "eve", "stop")


def apply(install, server, provider="openai", **settings):
    project = {"models": [model(server.url, provider)], "agents": [{"id": "eve", **settings}]}
    assert install.run("apply", projects.write(install.folder, project)).code == 0


def statuses(install):
    return [row[0] for row in install.query("SELECT status FROM schedules_run ORDER BY created_at")]


def link_checker(request):
    """Knows nothing of the project: it searches for links, reads each target, and reports those that fail."""
    if is_opening(request):
        return Say(calls=[("search", {"pattern": r"\]\(", "path": "repo://", "files": "*.md"})])
    messages = request.json["messages"]
    asked = next(message["tool_calls"] for message in reversed(messages) if "tool_calls" in message)
    if asked[0]["function"]["name"] == "search":
        rows = re.findall(r"repo://(\S+):\d+: (.*)", request.text)
        links = [(file, link) for file, row in rows for link in re.findall(r"\]\((.*?)\)", row)]
        return Say(
            calls=[
                ("read", {"path": "repo://" + posixpath.join(posixpath.dirname(f), to)}) for f, to in links
            ]
        )
    answers = zip(asked, messages[-len(asked) :], strict=True)
    broken = [
        json.loads(c["function"]["arguments"])["path"] for c, a in answers if "No such file" in a["content"]
    ]
    return f"Broken: {', '.join(broken)}"


def test_the_manual_from_top_to_bottom_finds_the_examples_broken_link(install, server, eve):
    shutil.copytree(ROOT / "examples/link-checker", install.folder, dirs_exist_ok=True)
    project = yaml.safe_load((install.folder / "everdict.yaml").read_text())
    project["models"][0]["base_url"] = server.url
    install.env["OPENAI_API_KEY"] = "test"
    server.script = link_checker
    assert install.run("apply", projects.write(install.folder, project)).code == 0
    eve("workspace", "add", "./project", "--name", "repo")
    eve("chore", "new", "check_docs", env={"EDITOR": "cp chores/check_docs.md"})
    assert (statuses(install), server.requests) == (["queued"], [])

    assert eve("start", "--enable", "chore", "--json").json["launched"]
    wait_for(lambda: statuses(install) == ["succeeded"])
    assert "assistant: Broken: repo://docs/deploying.md\n" in eve("chore", "thread", "check_docs").out
    assert install.run("agent", "eve", "start", "--enable", "chat,chore").code == 2
    assert "service has ended too" in eve("stop").out
    assert "launched in the background" in eve("start", "--enable", "chat,chore").out
    assert "Broken: repo://docs/deploying.md" in eve("chore", "run", "check_docs", "--follow").out
    assert statuses(install) == ["succeeded"] * 2

    (install.folder / "next.md").write_text("---\nschedule: FREQ=HOURLY;INTERVAL=6\n---\nCheck repo://.")
    edited = eve("chore", "edit", "check_docs", "--json", env={"EDITOR": "cp next.md"}).json
    assert 5 < (datetime.fromisoformat(edited["next_fire_at"]) - datetime.now(UTC)) / timedelta(hours=1) <= 6
    server.script = lambda request: asyncio.sleep(600)
    eve("chore", "run", "check_docs")
    wait_for(lambda: statuses(install)[-1] == "running")
    eve("chore", "run", "check_docs")
    eve("chore", "cancel", "check_docs")
    wait_for(lambda: statuses(install)[2:] == ["canceled"] * 2)
    assert eve("chore", "list", "--json").json["results"][0]["next_fire_at"] == edited["next_fire_at"]
    eve("chore", "delete", "check_docs")

    server.script = "Done."
    (install.home / "agents/default/eve/agent.too").write_text("chore inline:\n  Do it.\n")
    wait_for(lambda: statuses(install)[4:] == ["succeeded"])


def test_a_killed_chore_goes_on_and_repeats_no_side_effect(install, server, eve, provider):
    apply(install, server, provider, shell=True)
    log = install.folder / "effects"
    commands = [f"echo one >> {log}", f"echo two >> {log}; sleep 600", f"echo three >> {log}"]
    server.script = [Say(calls=[("shell", {"command": command}) for command in commands]), "Done."]
    (install.home / "agents/default/eve/chores/job.md").write_text("Do it.")
    install.query("""UPDATE chores_agent SET drivers = '["chore"]'""")
    service = install.start("serve", "--no-port")
    wait_for(lambda: log.exists() and "two" in log.read_text())
    service.kill()
    service.wait()
    install.start("serve", "--no-port")
    wait_for(lambda: statuses(install) == ["succeeded"])
    assert (log.read_text().split(), len(server.requests)) == (["one", "two", "three"], 2)
    assert server.requests[1].body.count(b"was interrupted by a restart") == 1


def test_a_reminder_arrives_once_across_kills_and_stop_spares_the_users_service(install, server, eve):
    def remind(request):
        at = datetime.now(UTC) + timedelta(seconds=5)
        return Say(calls=[("create_schedule", {"message": "Tea.", "scheduled_at": at.isoformat()})])

    apply(install, server)
    server.script = [remind, "I will.", lambda request: asyncio.sleep(600), "Your tea."]
    service = install.start("serve", "--no-port")
    wait_for(lambda: install.query("SELECT 1 FROM schedules_presence WHERE part = 'clock'"))
    assert eve("start", "--json").json == {"drivers": ["chat"], "launched": None}
    chat = install.start("agent", "eve", "chat", stdin=subprocess.PIPE)
    os.write(chat.stdin.fileno(), b"Remind me in 5 seconds.\n")
    wait_for(lambda: "assistant: I will." in chat.out.read_text())
    # Killed once before the fire, and once between its message and the reply.
    for requests in (3, 4):
        service.kill()
        service.wait()
        service = install.start("serve", "--no-port")
        wait_for(lambda requests=requests: len(server.requests) == requests)
    wait_for(lambda: statuses(install) == ["succeeded"] * 2)
    said = install.query("SELECT role, text FROM chores_message ORDER BY id")
    assert said[4:] == [("user", "Tea."), ("assistant", "Your tea.")]
    wait_for(lambda: re.search(r"schedule \w+: Tea.\nassistant: Your tea.", chat.out.read_text()))
    with chat.stdin:
        chat.send_signal(signal.SIGINT)
        assert chat.result().code == 130
    eve("stop")
    assert service.poll() is None
