import io
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from evaluation.catalog.casefiles import Fields, read_cases, workbook
from everdict.errors import Invalid


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book, old=b"", new=b""):
    """`old` and `new` edit the XML, for what spreadsheet programs write and openpyxl does not."""
    written, edited = io.BytesIO(), io.BytesIO()
    book.save(written)
    with zipfile.ZipFile(written) as source, zipfile.ZipFile(edited, "w", zipfile.ZIP_DEFLATED) as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return edited.getvalue()


def expected(content, sheet=None):
    return [case.expected for case in read_cases("c.xlsx", content, Fields(), sheet)]


@pytest.mark.parametrize(
    ("value", "style", "text"),
    [
        (7, "000", "007"),
        (1.1, "0.00", "1.10"),
        (3.14159, "0.00", "3.14159"),
        (0.1 + 0.2, "General", "0.3"),
        (12345678901234.0, "General", "12345678901234"),
        (0.125, "0.0%", "12.5%"),
        (-1234.5, '"$"#,##0.00;[Red]("$"#,##0.00)', "-1234.50"),
        (True, "General", "TRUE"),
        ("a_x000D_\nb", "@", "a\r\nb"),
        (date(2024, 1, 2), "d/m/yy", "2024-01-02"),
        (datetime.fromisoformat("2024-01-02T03:04"), "d/m/yy h:mm", "2024-01-02 03:04"),
        (time(12, 30), "h:mm:ss", "12:30:00"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
    ],
)
def test_a_cell_is_read_as_its_author_sees_it(value, style, text):
    book = book_of(["Title"], [], ["Question", "Answer"], ["a", value])
    book.active["B4"].number_format = style
    assert expected(saved(book)) == [text]


@pytest.mark.parametrize(
    ("value", "message"),
    [("=1+1", "cell B3 holds a formula with no stored"), ("#N/A", "B3 shows the error #N/A")],
)
def test_a_cell_without_a_value_is_named_if_its_column_is_used(value, message):
    with pytest.raises(Invalid, match=message):
        expected(saved(book_of(["task", "expected"], ["a", 1], ["b", value])))
    assert expected(saved(book_of(["task", "expected", "note"], ["a", 1, value]))) == ["1"]


def test_a_formula_gives_its_stored_value():
    book = book_of(["task", "expected"], ["a", "=1+1"])
    assert expected(saved(book, b"</f>", b"</f><v>2</v>")) == ["2"]


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = book_of(["task", "expected"], ["a", "yes"], ["b"], ["c"])
    book.active.merge_cells("B2:B3")
    assert expected(saved(book)) == ["yes", "yes", None]


def test_a_wrongly_recorded_size_loses_no_row():
    book = book_of(["task", "expected"], ["a", 1], ["b", 2])
    assert expected(saved(book, b'"A1:B3"', b'"A1:A2"')) == ["1", "2"]


def test_the_one_sheet_with_cases_is_found_and_two_need_a_choice():
    book = book_of(["Read me first"])
    for title in ("Easy", "Hard"):
        sheet = book.create_sheet(title)
        sheet.append(["task", "expected"])
        sheet.append(["a", title])
    with pytest.raises(Invalid, match="several sheets: Easy, Hard"):
        expected(saved(book))
    with pytest.raises(Invalid, match='no sheet "Hart"'):
        expected(saved(book), "Hart")
    assert expected(saved(book), "Hard") == ["Hard"]
    book["Hard"].sheet_state = "hidden"
    assert expected(saved(book)) == ["Easy"]


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(Invalid, match="unpacks to more than 1 MB"):
        expected(saved(book_of(["task"], ["a"]), b"<sheetData>", b"<sheetData>" + b" " * 2**20))


def test_a_damaged_workbook_is_refused():
    for content in (b"task\na\n", saved(book_of(["task"], ["a"]), b"</sheetData>", b"")):
        with pytest.raises(Invalid, match="cannot be read as a workbook"):
            expected(content)


def with_shared_strings(*items, prolog=""):
    """As Excel saves text: once in a table, which cells point into."""
    book = book_of(["task", "expected"], *([f"t{index}", 70 + index] for index in range(len(items))))
    content = io.BytesIO(saved(book, b't="n"><v>7', b't="s"><v>'))
    edited = io.BytesIO()
    entry = f'<Override PartName="/xl/texts.xml" ContentType="{SHARED_STRINGS}"/>'
    with zipfile.ZipFile(content) as source, zipfile.ZipFile(edited, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b"<Override", entry.encode() + b"<Override", 1))
        table = "".join(f"<si>{item}</si>" for item in items)
        target.writestr("xl/texts.xml", f'{prolog}<sst xmlns="{SHEET_MAIN_NS}">{table}</sst>')
    return edited.getvalue()


def test_shared_text_is_read_whole_and_without_its_reading_aids():
    content = with_shared_strings(
        "<r><t>plain </t></r><r><rPr><b/></rPr><t>bold</t></r>",
        "<t>東京</t><rPh><t>トウキョウ</t></rPh>",
        "<t>_x005F_x000D_</t>",
    )
    assert expected(content) == ["plain bold", "東京", "_x000D_"]


def test_entities_are_refused():
    with pytest.raises(Invalid, match="DTDForbidden"):
        expected(with_shared_strings("<t>&a;</t>", prolog='<!DOCTYPE sst [<!ENTITY a "b">]>'))


def test_cells_that_do_not_say_where_they_are_follow_one_another():
    book = book_of(["task", "note", "expected"], ["a", "b", 1])
    assert expected(saved(book, b' r="C2"', b"")) == ["1"]
