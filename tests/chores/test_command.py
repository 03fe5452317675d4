import re
from functools import partial
from pathlib import Path

import pytest

from chores.agents import drivers
from tests import projects


@pytest.fixture
def eve(stage, cli):
    return partial(cli, "agent", "eve")


@pytest.fixture
def editor(monkeypatch, tmp_path):
    """Sets $EDITOR to a shell script, which finds its file in $1."""
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def set_to(script):
        (tmp_path / "editor.sh").write_text(script)
        monkeypatch.setenv("EDITOR", f"sh {tmp_path}/editor.sh")

    return set_to


def test_the_editor_works_on_a_copy_that_is_moved_in_only_when_it_is_done(stage, eve, editor, tmp_path):
    editor(f'echo "Do it." >> "$1"; ls {stage.agent.home}/chores > {tmp_path}/meanwhile')
    assert "It is pending" in eve("chore", "new", "job").out
    assert (tmp_path / "meanwhile").read_text() == ""
    assert "exists" in eve("chore", "new", "job").err


def test_a_bad_draft_never_runs_and_is_not_lost(stage, eve, editor):
    stage.write(schedule="@daily")
    editor('printf -- "---\\nschedule: nightly\\n---\\nMy long text." > "$1"')
    result = eve("chore", "edit", "job")
    assert (result.code, stage.shown().body, stage.shown().error) == (2, "Do it.", None)
    assert "line 2" in result.err
    draft = Path(re.search(r"--file (\S+)", result.err)[1])
    draft.write_text(draft.read_text().replace("nightly", "@hourly"))
    assert eve("chore", "edit", "job", "--file", draft).code == 0
    assert stage.shown().body == "My long text."


@pytest.mark.parametrize("script", ['echo Text > "$1"; exit 1', "true"])
def test_an_editor_that_fails_or_writes_nothing_makes_no_chore(stage, eve, editor, script):
    editor(script)
    assert (eve("chore", "new", "job").code, stage.agent.chores.count()) == (2, 0)


def test_an_edit_does_not_overwrite_a_change_made_meanwhile(stage, eve, editor):
    stage.write()
    editor(f'echo Mine > "$1"; echo Theirs > {stage.agent.home}/chores/job.md')
    assert "changed in the meantime" in eve("chore", "edit", "job").err


@pytest.mark.parametrize("action", ["new", "edit", "delete"])
def test_an_inline_chore_is_refused_with_its_source_line(stage, eve, action):
    (stage.agent.home / "agent.too").write_text("# Chores.\nchore job:\n  Inline.\n")
    result = eve("chore", action, "job")
    assert (result.code, "agent.too:2" in result.err) == (2, True)


def test_a_new_home_holds_both_places_for_chores(stage, cli):
    home = Path(cli("agent", "bob", "home").out.strip())
    assert sorted(path.name for path in home.iterdir()) == ["agent.too", "chores"]


def test_a_chore_name_cannot_be_a_path(eve):
    assert "is not up to 100 letters" in eve("chore", "new", "../job").err


def test_list_shows_status_runs_location_and_errors(stage, eve):
    stage.write("once", title="Once")
    stage.work()
    stage.write("daily", schedule="@daily")
    stage.write("typo", timout=1)
    _, daily, once, typo, _, error = eve("chore", "list").out.splitlines()
    assert re.match(r"daily +scheduled +@daily +\S+T00:00:00\+00:00 +chores/daily.md:1", daily)
    assert re.match(r"once +finished +once +succeeded \S+ +chores/once.md:1 +Once", once)
    assert typo.split()[1] == "broken"
    assert error == 'chores/typo.md:2: timout: unknown key. Did you mean "timeout"?'


def test_history_can_be_read_after_a_chore_is_deleted(stage, eve):
    stage.write()
    stage.work()
    eve("chore", "delete", "job")
    assert eve("chore", "list", "--json").json["results"] == []
    assert eve("chore", "runs", "job").out.split()[-2:] == ["succeeded", "Done."]
    assert eve("chore", "thread", "job").out.splitlines()[:2] == ["user: Do it.", "assistant: Done."]
    assert "was deleted" in eve("chore", "run", "job").err


def test_changing_drivers_needs_a_stop_and_a_waiting_run_says_why(stage, eve):
    assert "stop it first" in eve("start", "--enable", "chore").err
    assert 'Did you mean "chore"' in eve("start", "--enable", "chores").err
    drivers.stop(stage.operator, stage.agent)
    stage.write()
    assert "chore driver is off" in eve("chore", "run", "job").err
    assert "chat driver is off" in eve("chat", "Hello").err


def test_a_grant_creates_the_agent_which_a_project_may_then_take_over(stage, cli, tmp_path):
    bob = partial(cli, "agent", "bob", "workspace")
    assert "not a directory" in bob("add", tmp_path / "gone").err
    assert 'no agent "bob"' in bob("list").err
    assert "own home" in bob("add", stage.agent.home).err
    assert bob("add", tmp_path, "--name", "repo").code == 0
    assert bob("list", "--json").json["results"] == [
        {"name": "repo", "path": str(tmp_path), "writable": False}
    ]
    assert (
        cli("apply", projects.write(tmp_path, {"agents": [{"id": "bob", "instructions": "Hi."}]})).code == 0
    )
    assert (bob("remove", "repo").code, bob("remove", "repo").code) == (0, 2)
