import json
import threading
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection

from evaluation.scorecards.models import Trial
from everdict.backups import homes, rows
from everdict.workspaces import vault
from everdict.workspaces.access import open_workspace
from schedules import presence
from schedules.models import Run
from tests.everdict.backups.conftest import AWKWARD
from tests.installation import Installation
from tests.projects import project, write
from tests.waiting import wait_for


def everything():
    """All rows as the ORM gives them, with what is encrypted in clear."""

    def clear(name, value):
        value = bytes(value) if isinstance(value, memoryview) else value
        return vault.decrypt(value, name) if name.startswith("encrypted") and value else value

    return {
        model._meta.label: [
            {name: clear(name, value) for name, value in row.items()}
            for row in model._base_manager.order_by("pk").values()
        ]
        for model in apps.get_models(include_auto_created=True)
    }


def rewritten(backup, change):
    """A copy of the backup, after `change` has edited its members."""
    with ZipFile(backup) as original:
        members = {name: original.read(name).decode() for name in original.namelist()}
    members["manifest.json"] = json.loads(members["manifest.json"])
    change(members)
    members["manifest.json"] = json.dumps(members["manifest.json"])
    with ZipFile(copy := backup.with_name("changed.zip"), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return copy


@pytest.fixture
def backup(home, cli, run, server, tmp_path):
    assert run(project(server.url)).code == 0
    assert cli("backup", tmp_path / "backup.zip").code == 0
    return tmp_path / "backup.zip"


def test_all_history_survives_a_move_to_a_new_home_on_sqlite_and_back(lived_in, cli, run, tmp_path):
    """On PostgreSQL, the way back is the move from SQLite. The two homes have different keys."""
    before = everything()
    assert cli("backup", tmp_path / "out.zip").code == 0
    assert (tmp_path / "out.zip").stat().st_mode & 0o077 == 0
    with Installation(tmp_path / "second") as second:
        for command in (("restore", tmp_path / "out.zip"), ("backup", tmp_path / "back.zip")):
            assert (result := second.run(*command)).code == 0, result.err
        (token,) = second.query("SELECT encrypted FROM workspaces_secret")[0]
    key = (second.home / "secret_key").read_text().strip()
    assert vault.cipher(key).decrypt(token) == b"the-secret-value"
    chores = second.home / "agents/default/eve/chores"
    assert ((chores / "check.sh").read_text(), (chores / "check.sh").stat().st_mode & 0o777) == (
        AWKWARD,
        0o750,
    )
    assert (chores / "empty").is_dir()
    assert (chores / "elsewhere").is_symlink()

    Run.objects.all().delete()
    open_workspace("made-since")
    assert cli("restore", tmp_path / "back.zip", "--replace").code == 0
    assert everything() == before
    assert cli("doctor", "--json").json["checks"][-1]["status"] == "ok"
    assert run(lived_in, "--name", "nightly").json["diff"]["baseline"]


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(backup, cli, tmp_path, monkeypatch):
    def write_meanwhile():
        Trial.objects.all().delete()
        open_workspace("later")
        connection.close()

    def dump(model, file, dump=rows.dump):
        if not writer.ident:
            writer.start()
            writer.join()
        return dump(model, file)

    writer, before = threading.Thread(target=write_meanwhile), everything()
    monkeypatch.setattr(rows, "dump", dump)
    assert cli("backup", tmp_path / "busy.zip").code == 0
    assert not Trial.objects.exists()
    assert cli("restore", tmp_path / "busy.zip", "--replace").code == 0
    assert everything() == before


def test_a_run_that_was_going_during_the_backup_resumes_from_it(install, server, tmp_path):
    server.latency = 0.05
    file = write(tmp_path, project(server.url, count=10_000, concurrency=1))
    original = install.start("runschedule", file)
    wait_for(lambda: len(server.requests) > 5)
    assert install.run("backup", "busy.zip").code == 0
    assert "Stop it first" in install.run("restore", "busy.zip", "--replace").err
    original.kill()
    original.wait()
    assert install.run("restore", "busy.zip", "--replace").code == 0
    ((stored,),) = install.query("SELECT count(*) FROM scorecards_trial")
    assert stored >= 5
    assert install.query("SELECT count(*) FROM spend_charge") == [(stored,)]
    server.requests.clear()
    install.start("runschedule", file)
    wait_for(lambda: server.requests)
    assert server.requests[0].text == f"t{stored}"


def test_a_backup_from_before_an_upgrade_is_migrated(backup, cli):
    def as_before_names_grew(members):
        members["manifest.json"]["migrations"].remove(["auth", "0012_alter_user_first_name_max_length"])

    before = everything()
    result = cli("restore", rewritten(backup, as_before_names_grew), "--replace")
    assert result.code == 0, result.err
    assert everything() == before
    User.objects.create(username="long", first_name="x" * 150)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda members: members["manifest.json"]["migrations"].append(["schedules", "0999"]),
            "Upgrade first",
        ),
        (lambda members: members["manifest.json"].update(format=2), "no Everdict backup"),
        (lambda members: members.pop("tables/scorecards_trial.jsonl"), "is damaged"),
        (lambda members: members.update({"tables/schedules_run.jsonl": ""}), "refused a row"),
    ],
)
def test_a_backup_that_cannot_be_restored_changes_nothing(backup, cli, home, change, cause):
    (home / homes.FOLDER).mkdir()
    open_workspace("made-since")
    before = everything()
    result = cli("restore", rewritten(backup, change), "--replace")
    assert result.code == 2
    assert cause in result.err
    assert everything() == before
    assert [path.name for path in home.iterdir() if path.is_dir()] == [homes.FOLDER]


def test_a_cut_off_or_missing_file_is_named(backup, cli):
    backup.write_bytes(backup.read_bytes()[:-200])
    assert "is damaged" in cli("restore", backup, "--replace").err
    assert "No such file" in cli("restore", backup.with_name("none.zip")).err


def test_nothing_is_overwritten_unasked(backup, cli, home):
    (home / homes.FOLDER).mkdir()
    (home / homes.FOLDER / "by-hand.md").touch()
    assert "exists" in cli("backup", backup).err
    assert "replaces them all" in cli("restore", backup, "--replace", "--workspace", "one").err
    assert "Add --replace" in cli("restore", backup).err
    assert cli("restore", backup, "--replace").code == 0
    assert list(home.glob("agents-before-*/by-hand.md"))
    presence.report(presence.Part.CLOCK, "clock")
    assert "Stop it first" in cli("restore", backup, "--replace").err


@pytest.mark.once
def test_a_mistyped_home_gives_no_empty_backup(tmp_path):
    with Installation(tmp_path) as mistyped:
        assert "no installation here" in mistyped.run("backup").err
    assert not list(tmp_path.glob("*.zip*"))
