import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from chores.models import Agent
from evaluation.catalog.models import Dataset
from everdict.spend.models import Charge
from everdict.workspaces.access import Actor, Role, open_workspace
from everdict.workspaces.sections import SECTIONS
from schedules.models import Run, Schedule
from tests.admin.furnishing import furnish
from tests.admin.surfing import route_of
from tests.projects import project
from tests.servers.mock import Raw

NEW = {"name": "new", "scorecard.dataset": "suite", "scorecard.harness": "agent"}


@pytest.fixture(autouse=True)
def _catalog(root, operator, server):
    for section, entries in project(server.url, judges=1).items():
        SECTIONS[section].save(operator, entries[0])


def upload(root, content, **values):
    file = SimpleUploadedFile("cases.csv", content.encode())
    return root.submit("datasets/-/new/", {"id": "sums", "file": file, **values})


def test_upload_is_previewed_and_mapped_before_anything_is_stored(root):
    content, columns = "Sum;Result\n1+1;002\n", {"column-task": "Sum", "column-expected": "Result"}
    assert upload(root, content).form.options["column-task"] == ["", "Sum", "Result"]
    assert "Preview of 1 case" in upload(root, content, **columns).text
    assert not Dataset.objects.filter(name="sums").exists()
    assert upload(root, content, save="1", graders="numeric", **columns).url == "/admin/datasets/sums/"
    assert Dataset.objects.get(name="sums").cases.get().case.expected == "002"


@pytest.mark.parametrize(
    ("content", "values", "cause"),
    [
        ("task,expected\na,b,c\n", {}, "row 2"),
        ("task,expected\na,b\n", {"graders": "numeric"}, "not one number"),
        ("task,expected\na,b\n", {"id": "suite"}, "exists already"),
        ("task,expected\na,b\n", {"id": ""}, "Id: Is required"),
    ],
)
def test_bad_upload_names_the_cause(root, content, values, cause):
    assert cause in upload(root, content, save="1", **values).text
    assert Dataset.objects.count() == 1


def test_new_version_of_a_dataset_keeps_its_graders(root):
    file = SimpleUploadedFile("cases.csv", b"task,expected\na,b\n")
    root.submit("datasets/suite/edit/", {"file": file, "save": "1"})
    assert Dataset.objects.get(version="2").spec["graders"] == [{"id": "exact"}]


def test_schedule_is_made_from_fields_and_emptied_ones_return_to_their_defaults(root):
    values = {"cron": "0 9 * * 1", "timezone": "Asia/Seoul", "scorecard.trials": "3", "pause_after": "none"}
    page = root.submit("schedules/-/new/", NEW | values | {"scorecard.judges": "judge0"})
    assert page.text.count("09:00 KST") == 5
    schedule = Schedule.objects.get(name="new")
    assert (schedule.payload["trials"], schedule.payload["judges"], schedule.pause_after) == (
        3,
        ["judge0"],
        None,
    )
    root.submit(
        "schedules/new/edit/",
        dict.fromkeys(("cron", "scorecard.trials", "pause_after"), "") | {"scorecard.judges": []},
    )
    schedule.refresh_from_db()
    assert (schedule.payload, schedule.cron, schedule.pause_after) == (
        {"dataset": "suite", "harness": "agent"},
        "",
        5,
    )


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("cron", "0 0 30 2 *", "never fires"),
        ("name", "nightly", "Another schedule"),
        ("scorecard.trials", "many", "whole number"),
        ("scorecard.subset.ids", "missing", "missing"),
        ("scorecard.harness", "foreign", "valid choice"),
    ],
)
def test_mistake_is_shown_at_its_field(root, field, value, cause):
    page = root.submit("schedules/-/new/", NEW | {field: value})
    assert cause in page.html.split(f'id="id_{field}_error"')[1].split("</p>")[0]
    assert page.form.values["scorecard.dataset"] == ["suite"]
    assert Schedule.objects.count() == 1


def test_choices_come_from_this_workspace_only(root):
    neighbour = Actor(open_workspace("next-door"), Role.ADMIN)
    SECTIONS["harnesses"].save(neighbour, {"id": "foreign", "kind": "http", "url": "http://127.0.0.1:1/"})
    assert root.get("schedules/-/new/").form.options["scorecard.harness"] == ["", "agent"]


def test_schedule_is_paused_resumed_fired_and_its_run_canceled(root):
    root.post("schedules/nightly/pause/")
    assert Schedule.objects.get().next_fire_at is None
    root.post("schedules/nightly/resume/")
    assert Schedule.objects.get().next_fire_at
    run = root.post("schedules/nightly/fire/")
    assert "has work and no worker" in run.text
    assert "Retry errors" in root.post(f"{run.url}cancel/", {"back": run.url}).text
    root.post(f"{run.url}retry/")
    assert Run.objects.get().status == "queued"


def test_trying_makes_one_call_and_charges_it(root, server):
    assert "pong" in root.submit("harnesses/agent/", {"task": "pong"}).html.split("Answer")[1]
    assert "Fine." in root.submit("judges/judge0/", {"task": "ping", "output": "pong"}).text
    assert "Fine." in root.submit("models/gpt/", {"task": "ping"}).text
    assert len(server.requests) == 3
    assert Charge.objects.filter(usd__gt=0).count() == 2
    server.script = Raw(401, "bad key")
    assert "bad key" in root.submit("models/gpt/", {"task": "ping"}).text


def test_chore_editor_writes_the_file_and_notices_a_change_made_meanwhile(root):
    root.submit("agents/-/new/", {"id": "eve"})
    root.submit("chores/-/new/", {"agent": "eve", "name": "links"})
    file = Agent.objects.get().home / "chores/links.md"
    assert (
        "never fires"
        in root.submit("chores/eve/links/edit/", {"markdown": "---\nschedule: 0 0 30 2 *\n---\nx"}).text
    )
    form = root.get("chores/eve/links/edit/").form
    file.write_text(file.read_text() + "Added in an editor.")
    mine = {"markdown": "---\r\nenabled: false # for now\r\n---\r\nMine."}
    refused = root.post(form.action, form.values | mine)
    assert "has changed since" in refused.text
    assert "Added in an editor" in file.read_text()
    root.post(form.action, refused.form.values)
    assert file.read_bytes() == b"---\nenabled: false # for now\n---\nMine."


@pytest.mark.once
def test_every_button_does_its_work_or_says_why_not(root, operator, server, tmp_path):
    furnish(operator, server, tmp_path)
    buttons = {
        route_of(form.action): form
        for page in root.crawl()
        for form in page.posting
        if form.action != page.url
    }
    typed = {"agent": "private", "dataset": "promoted", "name": "staging"}
    told = {}
    for route in sorted(
        buttons, key=lambda route: (route == "agent-delete", "delete" in route, "cancel" in route)
    ):
        form = buttons[route]
        page = root.post(
            form.action, typed | {key: value for key, value in form.values.items() if any(value)}
        )
        assert page.status == 200, route
        told[route] = page.text
    assert "new normal" in told["baseline-accept"]
    assert "1 added" in told["scorecard-promote"]
    assert "Rescore run" in told["scorecard-rescore"]
    assert "The test arrived" in told["alert-test"]
    assert "Change or delete it first" in told["source-delete"]
