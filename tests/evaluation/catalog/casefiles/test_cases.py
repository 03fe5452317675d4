import pytest

from evaluation.catalog.casefiles import Fields, cases_from, read_cases
from evaluation.trial import Case, GraderSpec
from everdict.errors import Invalid


def build(*rows, **fields):
    return cases_from(list(rows), Fields(**fields))


def test_two_rows_with_the_same_task_are_two_cases():
    first, second = build({"task": "a"}, {"task": "a"})
    assert second.id == f"{first.id}-2"


def test_a_default_id_follows_the_content_and_nothing_else():
    row = {"task": "a", "expected": "1"}
    [alone] = build(row)
    assert build({"task": "new"}, row | {"tags": ["x"], "note": "y"})[1].id == alone.id
    for change in ({"task": "b"}, {"expected": "2"}, {"files": {"f": ""}}, {"graders": ["exact"]}):
        assert build(row | change)[0].id != alone.id


def test_default_ids_are_the_same_in_every_release():
    assert build({"task": "a,b", "expected": "007"})[0].id == "dea6325a49a4"


def test_a_cell_can_hold_every_part_of_a_case():
    text = (
        "Case ID;Prompt;Expected Output;tags;graders;timeout;files;Owner\n"
        '7 ;a;b;x, y,x;"[exact, {id: regex, config: {pattern: x}}]";2.5;"{""in/a.txt"": ""hi""}";me\n'
    )
    assert read_cases("c.csv", text.encode(), Fields()) == [
        Case(
            id="7",
            task="a",
            expected="b",
            tags=["x", "y"],
            graders=[GraderSpec(id="exact"), GraderSpec(id="regex", config={"pattern": "x"})],
            timeout=2.5,
            files={"in/a.txt": "hi"},
            metadata={"Owner": "me"},
        )
    ]


def test_fields_reach_into_nested_values():
    row = {"Turns": [{"text": "hi"}, {"text": "bye"}], "a.b": "dotted", "id": "kept"}
    [case] = build(row, task="turns.0.text", expected="a.b", tags="turns.-1.text", id="")
    assert (case.task, case.expected, case.tags) == ("hi", "dotted", ["bye"])
    assert case.metadata["id"] == "kept" != case.id


def test_a_parts_own_name_wins_over_its_other_names():
    [case] = build({"input": "i", "task": "t", "answer": "a", "expected": "e", "metadata": {"k": 1}})
    assert (case.task, case.expected, case.metadata) == ("t", "e", {"k": 1, "input": "i", "answer": "a"})


def test_the_callers_rows_are_left_alone():
    rows = [{"task": "a", "metadata": {"k": 1}}]
    cases_from(rows, Fields())
    assert rows == [{"task": "a", "metadata": {"k": 1}}]


@pytest.mark.parametrize(
    ("rows", "fields", "message"),
    [
        ([{"id": 1, "task": "a"}, {"id": "1", "task": "b"}], {}, 'case 2: has the id "1", and so has case 1'),
        ([{"id": "x" * 201, "task": "a"}], {}, "case 1, id: must be text of at most 200"),
        ([{"the q": "a", "b": "c"}], {}, 'are "the q", "b". Write `fields: {task: "the q"}`'),
        ([{"input": "a", "prompt": "b"}], {}, 'task could be "input" or "prompt"'),
        ([{"task": "a"}], {"expected": "answr"}, 'fields.expected names "answr", which no case has'),
        ([{"task": {"a": 1}}], {"task": "task.b"}, 'fields.task names "task.b"'),
        ([{"task": "a", "expcted": "b"}], {}, '"expcted" looks like "expected"'),
        ([{"task": "a", "expected": "b"}, {"task": "c", "expcted": "d"}], {}, '"expcted" looks like'),
        ([{"task": "a", "files": {"../x": ""}}], {}, 'files: "../x" is not inside'),
        ([{"task": "a", "files": {"/x": ""}}], {}, "is not inside"),
        ([{"task": "a", "graders": [{"id": "x", "confg": {}}]}], {}, "graders[0].confg: unknown key"),
    ],
)
def test_doubtful_cases_are_refused_with_the_way_out(rows, fields, message):
    with pytest.raises(Invalid) as refusal:
        build(*rows, **fields)
    assert message in str(refusal.value)
