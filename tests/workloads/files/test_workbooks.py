import io
from datetime import date, datetime, time, timedelta

import pytest
from openpyxl import Workbook

from tests.workloads.files.samples import all_questions, altered, gold, history, texts, workbook

PLAIN = workbook(Notes=[["id", "text"], [1, "a"], [2, "b"]])


def test_dates_and_numbers_are_read_as_cells_hold_them(load):
    rows = [
        ["Notes of March"],
        [],
        ["ID", " Text", "time", "agent"],
        [7, 0.1 + 0.2, datetime.fromisoformat("2025-03-04T09:05:00"), 12],
        [],
        [8.0, "one_x000D_\ntwo", date(2025, 4, 3), "12"],
        [1e15, date(2025, 1, 2), 1744554600, 12],
    ]
    workload = load(workbook(Notes=rows), "question,evidence\nWhich?,8 1000000000000000\n")
    assert [(event.text, event.time) for event in history(workload)] == [
        ("0.3", "2025-03-04T09:05:00Z"),
        ("one\ntwo", "2025-04-03T00:00:00Z"),
        ("2025-01-02", "2025-04-13T14:30:00Z"),
    ]
    assert gold(all_questions(workload)[0]) == [1, 2]
    assert {"lines above the header skipped": 2, "blank rows skipped": 1}.items() <= workload.provenance.repairs.items()


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (time(9), "h:mm", "9:00"),
        (time(14, 5), "h:mm AM/PM", "2:05 PM"),
        (time(0, 4, 30, 500_000), "mm:ss.0", "04:30.5"),
        (timedelta(hours=26, minutes=5), "[h]:mm", "26:05"),
        (date(2025, 3, 22), "d mmmm", "22 March"),
        (date(2025, 3, 2), r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "Sunday, March 02, 2025"),
        (datetime.fromisoformat("2025-03-02T09:05"), "DD.MM.YY HH:MM;@", "02.03.25 09:05"),
        (date(2025, 3, 2), "mm-dd-yy", "2025-03-02"),
        (0.25, "0%", "25%"),
        (-0.075, "0.0#%", "-7.5%"),
        (1200, '"$"#,##0_);[Red]("$"#,##0)', "$1,200"),
        (-1.5, r"#,##0.00\ [$€-407];\-#,##0.00\ [$€-407]", "-1.50 €"),
        (-3, "0;[Red]0", "-3"),
        (1200, '_("$"* #,##0.00_)', "$1,200.00"),
        (2134, "00000", "02134"),
        (5, 'General" kg"', "5 kg"),
        (0.5, "# ?/?", "0.5"),
        (0.00001, "General", "0.00001"),
    ],
)
def test_texts_and_answers_are_read_as_the_sheet_shows_them(load, value, number_format, shown):
    def saved(*titles):
        book, buffer = Workbook(), io.BytesIO()
        book.active.append(titles)
        book.active.append([1234, value, value])
        for cell, given in zip(book.active[2], ["#,##0", number_format, number_format], strict=True):
            cell.number_format = given
        book.save(buffer)
        return buffer.getvalue()

    workload = load(saved("id", "text", "other"), saved("evidence", "question", "answer"))
    (question,) = all_questions(workload)
    assert (texts(workload), question.text, question.answer_parts) == ([shown], shown, (shown,))


def test_one_workbook_may_hold_both_events_and_questions(load):
    book = workbook(
        About=[["Read me"]], Asked=[["question", "evidence"], ["B?", 2], ["C?"]], Said=[["text"], ["a"], ["b"]]
    )
    assert [gold(question) for question in all_questions(load(book, book))] == [[1], []]


def test_the_plan_chooses_between_sheets_that_both_fit(load, refusal):
    book = workbook(March=[["text"], ["a"]], April=[["text"], ["b"]])
    assert "options: {sheet: NAME}" in refusal(book)
    assert texts(load(book, sheet="april")) == ["b"]
    assert 'no sheet "May" among "March, April"' in refusal(book, sheet="May")
    assert "this is no xlsx workbook" in refusal("text\na\n", sheet="May")


def test_rows_beyond_the_declared_extent_are_read(load):
    assert texts(load(altered(PLAIN, 'ref="A1:B3"', 'ref="A1:A1"'))) == ["a", "b"]


def test_a_formula_gives_its_saved_result_and_one_with_none_is_counted(load):
    book = workbook(Notes=[["text", "session"], ["a", "=1+1"], ["b", "=2+2"]])
    workload = load(altered(book, "<f>1+1</f><v />", "<f>1+1</f><v>2</v>"))
    assert [event.session for event in history(workload)] == ["2", "default"]
    assert workload.provenance.repairs["formulas with no saved result, read as empty"] == 1


@pytest.mark.parametrize(
    ("book", "message"),
    [
        (workbook(Notes=[["body"], ["a"]]), "options: {columns: {text: NAME}}"),
        (workbook(Notes=[["text", "id"], [], ["a", "#N/A"]]), 'sheet "Notes", row 3: "id" holds the error #N/A'),
        (workbook(Notes=[["text", "id"], [None, 1]]), "none of its rows has a text"),
        (workbook(Notes=[["text", "time"], ["a", 45720]]), 'row 2: time "45720" is a number'),
        (altered(PLAIN, "</sheetData>", ""), "the workbook is damaged"),
        (altered(PLAIN, "<v>2</v>", "<v>two</v>"), "the workbook is damaged"),
        (altered(PLAIN, "<worksheet", '<?xml version="1.0" encoding="x"?><worksheet'), "unknown encoding"),
        (PLAIN[:-30], "zip data is cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_workbook_is_refused(refusal, book, message):
    assert message in refusal(book)
