"""The examples that need a real service, or a second installation."""

import json
import re
import shlex
import shutil

import pytest
import yaml

from tests.installation import ROOT, Installation
from tests.manual.conftest import shell
from tests.manual.pages import runs
from tests.projects import project, write
from tests.schedules.service import address
from tests.waiting import wait_for


@pytest.mark.once
@runs("README.md", commands="everdict init")
@runs("admin.md", admin="createsuperuser")
@runs("security.md", keys="apikey create")
@runs("api.md", calls="curl")
def test_a_new_user_gets_from_a_starter_project_to_the_api(
    commands, admin, keys, calls, typed, install, server
):
    *starting, serving = commands.splitlines()
    assert "next fire" in typed("\n".join(starting))[-1]

    signing_up, serving_again = admin.splitlines()
    assert shlex.split(serving, comments=True) == shlex.split(serving_again, comments=True)
    service = install.start(*shlex.split(serving, comments=True)[1:], "--port", 0)
    server.script = "It is Lima."
    printed = shell(
        install,
        f"{signing_up} --no-input --username me --email me@example.com\n{keys}{calls}",
        URL=address(service),
        AGENT=f"{server.url}/run",
        no_proxy="*",
    )
    assert json.loads(printed.splitlines()[-1])["results"][0]["schedule"] == "nightly"
    wait_for(lambda: install.query("SELECT pass_rate FROM scorecards_scorecard") == [(1.0,)])


@pytest.mark.once
@runs("chores.md", chore="everdict apply")
@runs("sessions.md", chat="everdict agent")
def test_the_agent_does_its_chore_and_answers_a_message(chore, chat, install, server):
    shutil.copytree(ROOT / "examples/link-checker", install.folder, dirs_exist_ok=True)
    content = yaml.safe_load((install.folder / "everdict.yaml").read_text())
    content["models"][0]["base_url"] = server.url
    write(install.folder, content, "everdict.yaml")
    server.script = ["One link is broken.", "I will."]
    # With a service alive, `start` launches none that could outlast the test.
    install.start("serve", "--no-port", env={"OPENAI_API_KEY": "openai-test-key"})
    wait_for(lambda: install.query("SELECT 1 FROM schedules_presence WHERE part = 'clock'"))
    printed = shell(install, chore + chat, OPENAI_API_KEY="openai-test-key")
    assert "assistant: One link is broken." in printed
    assert "assistant: I will." in printed


@pytest.mark.once
@runs("operations.md", doctor="doctor    ", backup="backup everdict.zip", restore="restore everdict.zip")
@runs("operations.md", prune="everdict prune")
def test_an_installation_is_checked_pruned_and_restored(
    doctor, backup, restore, prune, typed, run, install, server
):
    run(project(server.url))
    typed(doctor + prune + backup)
    assert "Restored" in shell(install, restore)
    assert install.query("SELECT pass_rate FROM scorecards_scorecard") == [(1.0,)]


@pytest.mark.cluster
@runs("operations.md", commands="move.zip")
def test_history_moves_to_postgresql(commands, postgres, server, tmp_path):
    url = postgres.url(postgres.new_database())
    with Installation(tmp_path) as install:
        assert install.run("runschedule", write(tmp_path, project(server.url))).code == 0
        shell(install, re.sub(r"postgres://\S+", url, commands))
        install.env["EVERDICT_DATABASE_URL"] = url
        assert install.query("SELECT pass_rate FROM scorecards_scorecard") == [(1.0,)]
