import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.catalog.casefiles import Fields, read_cases, read_rows
from everdict.errors import Invalid

CLEAN = 'question,answer\n"One, two?",3\nCafé?,oui\n'


def read(text, name="cases.csv", **fields):
    return read_cases(name, text.encode(), Fields(**fields))


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeffMy cases;\r\n;\r\nQuestion;Answer\r\nOne, two?;3\r\n;\r\nCafé?;oui\r\n;\r\n",
        "sep=;\nquestion;answer\nOne, two?;3\nCafé?;oui",
        "question\tanswer\rOne, two?\t3\rCafé?\toui\r",
        'Task,Arithmetic\nExported,2024\n\n QUESTION ,answer,,\n"One, two?",3,,\nCafé?,oui,,\n',
        'answer, question\n3, "One, two?"\noui, Café?\n',
        'question,answer\n"One, two?",3\nquestion,answer\nCafé?,oui\n',
    ],
)
def test_a_file_as_people_save_it_gives_the_same_cases_as_the_clean_one(saved):
    assert read(saved) == read(CLEAN)
    assert [(case.task, case.expected) for case in read(saved)] == [("One, two?", "3"), ("Café?", "oui")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "task,expected\na,1\nHello, world,2\n",
            "cases.csv: row 3: has 3 cells, but the header in row 1 names 2",
        ),
        ("task,expected,tags\nHello, world,2,\n", "row 2: has 4 cells"),
        ("task,expected,,\na,1,note,\n", "row 2: has 4 cells"),
        ("task,expected\na,1\nExported on Monday\n", 'row 3: "Exported on Monday" is one cell'),
        ('task,expected\na,1\n"open,2\nb,3\n', "row 3: has a cell that does not end where it should"),
        ("task,expected,task\na,1,b\n", 'row 1: two columns are named "task"'),
        ("task,expected\n,1\n", 'row 2: has no task in "task"'),
        ("task,timeout\na,30s\n", 'row 2, timeout: must be a number, such as 1200.5, not "30s"'),
        ("task,expected\n", "holds no cases"),
        ("", "holds no cases"),
        ("q,a\nx,1\ninput,2\ny,3\n", 'The columns are "q", "a"'),
        ("task," + ",".join(map(str, range(1000))), "more than 1,000 columns"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_row_and_cause(text, message):
    with pytest.raises(Invalid) as refusal:
        read(text)
    assert message in str(refusal.value)


def test_a_file_in_another_encoding_is_refused_with_the_way_out():
    with pytest.raises(Invalid, match=r"line 3: is not UTF-8 text\. Save"):
        read_cases("cases.csv", CLEAN.encode("cp1252"), Fields())


def test_a_cell_may_be_far_longer_than_the_csv_modules_default():
    assert len(read(f"task\n{'x' * 500_000}\n")[0].task) == 500_000


def test_a_preview_shows_the_columns_of_a_file_that_still_needs_fields():
    table = read_rows("cases.tsv", b"Title\n\tq\ta\n0\tx\t1\n1\ty\t\n", Fields())
    assert table.columns == ["column 1", "q", "a"]
    assert table.rows == [{"column 1": "0", "q": "x", "a": "1"}, {"column 1": "1", "q": "y"}]


TEXT = st.text(st.sampled_from('ab é,;|\t"\r\n\u2028=0'), min_size=1).filter(str.strip)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("task", "expected"), *rows])
    assert [(case.task, case.expected) for case in read(file.getvalue())] == rows
