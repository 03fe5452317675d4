import csv
import json

import pytest

from tests.projects import project, write

OUTPUTS = ["=1+1", " @SUM(A1)", "-2+3", "a;=1+1", "-2.5", 'two\nlines, "quoted" é']


@pytest.fixture
def scorecard(cli, server, tmp_path):
    server.script = lambda request: OUTPUTS[int(request.text[1:])]
    return cli("runschedule", write(tmp_path, project(server.url, len(OUTPUTS))), "--json").json["id"]


def test_jsonl_holds_each_trial_exactly(cli, scorecard):
    records = [json.loads(line) for line in cli("export", scorecard).out.splitlines()]

    assert [record["output"] for record in records] == OUTPUTS
    assert (records[1]["case_id"], records[1]["scores"]["exact"]["passed"]) == ("c1", False)


def test_no_cell_of_the_csv_is_a_formula(cli, scorecard, tmp_path):
    cli("export", "nightly", "--output", tmp_path / "trials.csv")

    with (tmp_path / "trials.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))

    assert [row["output"] for row in rows] == ["'=1+1", "' @SUM(A1)", "'-2+3", "a;'=1+1", *OUTPUTS[4:]]
    assert (rows[0]["scorecard"], rows[0]["run_status"], rows[0]["exact passed"]) == (
        scorecard,
        "succeeded",
        "False",
    )


def test_a_path_that_cannot_be_written_is_refused(cli, scorecard, tmp_path):
    assert "cannot be written" in cli("export", scorecard, "--output", tmp_path).err
