import pytest

from evaluation.catalog.datasets import DATASETS
from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.models import CaseRow, Dataset
from everdict.errors import Forbidden, Invalid
from everdict.providers.section import MODELS
from everdict.workspaces.access import Actor, Role
from schedules.models import Run, Schedule
from tests.projects import project, write

URL = "http://127.0.0.1:9"


def changes(result):
    assert result.code == 0, result.err
    return {row["id"]: row["change"] for row in result.json["results"]}


def test_applying_a_file_again_changes_nothing(cli, tmp_path):
    file = write(tmp_path, project(URL, judges=1))
    assert set(changes(cli("apply", file, "--json")).values()) == {"created"}
    before = list(Schedule.objects.values())
    for _ in range(2):
        assert set(changes(cli("apply", file, "--json")).values()) == {"unchanged"}
    assert (list(Schedule.objects.values()), CaseRow.objects.count()) == (before, 3)


def test_changed_content_becomes_the_next_version_even_when_it_is_a_revert(cli, tmp_path):
    for count in (3, 4, 3):
        cli("apply", write(tmp_path, project(URL, count=count)))
    assert list(Dataset.objects.order_by("pk").values_list("version", "size")) == [
        ("1", 3),
        ("2", 4),
        ("3", 3),
    ]


def test_an_explicit_version_keeps_its_spelling_and_never_changes(cli, tmp_path):
    text = "datasets:\n  - {id: d, version: 1.10, cases: [{task: a, expected: %s}]}"
    assert changes(cli("apply", write(tmp_path, text % "007", "p.yaml"), "--json")) == {"d@1.10": "created"}
    result = cli("apply", write(tmp_path, text % "no", "p.yaml"))
    assert (result.code, "exists with other content" in result.err) == (2, True)
    assert CaseRow.objects.get().case.expected == "007"


def test_projects_do_not_overwrite_each_other(cli, tmp_path):
    cli("apply", write(tmp_path / "one", project(URL)))
    other = write(tmp_path / "two", project(URL, count=5))
    refused = cli("apply", other)
    assert refused.code == 2
    assert all(words in refused.err for words in ("one/everdict.json", "--workspace", "--replace"))
    assert changes(cli("apply", other, "--json", "--workspace", "second"))["suite@1"] == "created"
    assert changes(cli("apply", other, "--json", "--replace"))["suite@2"] == "changed"
    assert cli("apply", other).code == 0


def test_a_named_project_can_move(cli, tmp_path):
    for folder in ("one", "two"):
        assert cli("apply", write(tmp_path / folder, project(URL) | {"project": "shop"})).code == 0


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda p: p.update(harneses=[]), 'harneses: unknown key. Did you mean "harnesses"?'),
        (
            lambda p: p["schedules"][0]["scorecard"].update(trails=2),
            'scorecard.trails: unknown key. Did you mean "trials"?',
        ),
        (lambda p: p["schedules"][0].update(cron="0 3 30 2 *"), "schedules[0].cron: "),
        (lambda p: p["schedules"][0].pop("scorecard"), "needs exactly one of scorecard"),
        (lambda p: p["harnesses"].append(p["harnesses"][0]), "already defined at harnesses[0]"),
        (lambda p: p["harnesses"][0].update(kind="htp"), 'Did you mean "http"?'),
        (lambda p: p["datasets"][0].update(file="x.csv"), "either `file` or `cases`"),
        (lambda p: p["datasets"].append({"id": "d", "file": "gone.csv"}), "gone.csv cannot be read"),
        (lambda p: p["datasets"][0]["cases"][1].pop("expected"), 'case 2 ("c1")'),
        (lambda p: p["models"][0].update(api_key_secret="key"), "everdict secret set key"),
        (lambda p: p.update(models={"id": "gpt"}), "models: must be a list"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(cli, tmp_path, edit, message):
    content = project(URL)
    edit(content)
    result = cli("apply", write(tmp_path, content))
    assert result.code == 2
    assert "everdict.json: " in result.err
    assert message in result.err
    assert (Dataset.objects.count(), Schedule.objects.count()) == (0, 0)


def test_trying_a_file_starts_no_recurring_bill(cli, server, tmp_path):
    file = write(tmp_path, project(server.url))
    assert "unarmed" in cli("runschedule", file).out
    assert "until `everdict apply FILE`" in cli("runschedule", "nightly").out
    assert Schedule.objects.get().next_fire_at is None
    cli("apply", file)
    assert "unarmed" not in cli("runschedule", file).out
    assert Schedule.objects.get().next_fire_at is not None


def test_a_dry_run_stores_and_calls_nothing(cli, server, tmp_path):
    assert cli("runschedule", write(tmp_path, project(server.url)), "--dry-run").code == 0
    assert (Dataset.objects.count(), Run.objects.count(), server.requests) == (0, 0, [])


def test_one_of_several_schedules_is_picked_by_name(cli, server, tmp_path):
    content = project(server.url)
    content["schedules"].append(content["schedules"][0] | {"name": "weekly"})
    file = write(tmp_path, content)
    assert "--name: nightly, weekly" in cli("runschedule", file).err
    assert cli("runschedule", file, "--name", "weekly", "--json").json["schedule"] == "weekly"


@pytest.mark.parametrize(
    ("section", "body"),
    [
        (HARNESSES, {"kind": "command", "command": "true"}),
        (HARNESSES, {"kind": "python", "function": "os:system"}),
        (HARNESSES, {"kind": "http", "url": URL, "headers": {"X": {"env": "HOME"}}}),
        (MODELS, {"model": "m", "api_key_env": "HOME"}),
        (DATASETS, {"cases": [{"task": "a", "graders": [{"id": "command", "config": {"command": "true"}}]}]}),
        (DATASETS, {"cases": [{"task": "a", "files": {"conftest.py": "1"}}]}),
    ],
)
def test_reaching_into_the_host_takes_the_operator(operator, section, body):
    with pytest.raises(Forbidden, match="operator"):
        section.save(Actor(operator.workspace, Role.ADMIN), {"id": "x", **body})


def test_a_dataset_file_is_read_only_from_a_project_file(operator):
    with pytest.raises(Invalid, match="project file"):
        DATASETS.save(operator, {"id": "x", "file": __file__})


def test_program_need_not_be_installed_until_a_schedule_uses_it(cli, tmp_path):
    content = project(URL)
    content["harnesses"].append({"id": "cli", "kind": "command", "command": "no-such-agent {{task}}"})
    assert cli("apply", write(tmp_path, content)).code == 0
    content["schedules"][0]["scorecard"]["harness"] = "cli"
    refused = cli("apply", write(tmp_path, content))
    assert (refused.code, '"no-such-agent" was not found' in refused.err) == (2, True)


def test_a_new_version_takes_the_role_that_the_latest_one_did(operator):
    member = Actor(operator.workspace, Role.MEMBER)
    remote = {"kind": "http", "url": "http://127.0.0.1:9/run"}
    HARNESSES.save(operator, {"id": "local", "kind": "command", "command": "echo hi"})
    with pytest.raises(Forbidden, match="change this harness"):
        HARNESSES.save(member, {"id": "local", **remote})
    HARNESSES.save(operator, {"id": "remote", **remote})
    assert HARNESSES.save(member, {"id": "remote", **remote, "timeout": 5}).row.version == "2"
