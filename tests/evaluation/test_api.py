import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT

from schedules.engine import attempts
from tests.everdict.api.calling import Caller
from tests.projects import project


def upload(content, **parts):
    form = {"file": SimpleUploadedFile("cases.csv", content), **parts}
    return Caller().post("/datasets/sums/upload", form, MULTIPART_CONTENT)


def test_an_uploaded_file_becomes_a_dataset_whose_cases_are_listed(db):
    settings = '{"fields": {"task": "q", "expected": "a"}}'
    replies = [upload(b"id;q;a\nx;1+1;2\ny;3+4;007\n", dataset=settings) for _ in range(2)]
    assert [(reply.status_code, reply.json()["size"]) for reply in replies] == [(201, 2), (200, 2)]
    listed = Caller().get("/datasets/sums/cases?id=y").json()["results"]
    assert listed == [{"id": "y", "task": "3+4", "expected": "007"}]


@pytest.mark.parametrize(
    ("parts", "status", "words"),
    [
        ({}, 400, "cases.csv: no column is named as the task"),
        ({"fields": "{}"}, 400, "fields: is unknown"),
        ({"dataset": "{file: other.csv}"}, 400, "dataset.file: comes from"),
        ({"dataset": "{fields: {task: q}, graders: [{id: command}]}"}, 403, "only the operator"),
    ],
)
def test_a_refused_upload_says_why(db, parts, status, words):
    reply = upload(b"q\n1+1\n", **parts)
    assert reply.status_code == status
    assert words in reply.json()["message"]


def test_a_number_in_a_request_keeps_its_spelling(db):
    Caller().post("/datasets", '{"id": "d", "cases": [{"task": "a", "expected": 1.10}]}')
    assert Caller().get("/datasets/d/cases").json()["results"][0]["expected"] == "1.10"


def test_a_scorecard_shows_its_versions_and_each_trial(transactional_db, server):
    server.script = lambda request: "wrong" if request.text == "t1" else request.text
    api = Caller()
    api.define(project(server.url, trials=3))
    run = api.post("/schedules/nightly/fire").json()["id"]
    attempts.attempt(run)
    scorecard = api.get(f"/scorecards/{run}").json()
    assert (scorecard["dataset"], scorecard["trials"]["failed"]) == ({"id": "suite", "version": "1"}, 3)
    assert api.get("/scorecards?schedule=nightly&harness=agent").json()["results"] == [scorecard]
    assert api.get("/scorecards?dataset=other").json()["results"] == []
    first = api.get(f"/scorecards/{run}/trials?limit=5").json()
    trials = first["results"] + api.get(first["next"]).json()["results"]
    assert len({(trial["case_id"], trial["trial"]) for trial in trials}) == len(trials) == 9
    for query in ("outcome=failed", "case_id=c1"):
        failed = api.get(f"/scorecards/{run}/trials?{query}").json()["results"]
        assert [(trial["output"], trial["scores"]["exact"]["passed"]) for trial in failed] == [
            ("wrong", False)
        ] * 3
