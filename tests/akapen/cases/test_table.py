import csv
import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from akapen.cases import limits, load_cases, read_table, write_table
from akapen.errors import InputError

FORMULAS = ["=1+1", "+81 90", "-5", "@you", "'=quoted", "\t=1", "#N/A"]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "text",
    [
        "Body,Order.ID,Kind\na,001,x\nb,,y\n",
        "Tickets\n\nBody;Order.ID;Kind\na;001;x\nb;;y\n",
        "Tickets,,\nExported,today,\n,,\nBody,Order.ID,Kind\na,001,x\nb,,y\n",
        "Tickets, January\nBody\tOrder.ID\tKind\na\t001\tx\nb\t\ty\n",
    ],
)
def test_unknown_columns_keep_their_names_and_order(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert [list(row.items()) for row in read_table(tmp_path / "a.csv")] == [
        [("Body", "a"), ("Order.ID", "001"), ("Kind", "x")],
        [("Body", "b"), ("Order.ID", ""), ("Kind", "y")],
    ]


def test_a_column_without_a_heading_is_kept(tmp_path):
    (tmp_path / "a.csv").write_text(",text\n0,a\n1,b\n")
    assert read_table(tmp_path / "a.csv") == [{"column 1": "0", "text": "a"}, {"column 1": "1", "text": "b"}]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "xlsx"])
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    texts=st.lists(st.text("=+-@'\",;|\t\r\n _x0Dあ😀\x1b\u2028", max_size=8).filter(str.strip), min_size=1)
)
def test_text_survives_a_round_trip(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"round.{suffix}"
    rows = [{"n": f"r{at}", "=text": text} for at, text in enumerate([*texts, *FORMULAS, "_x000D_"])]
    write_table(path, rows)
    assert read_table(path) == rows


@pytest.mark.parametrize(
    ("suffix", "encoding", "separator"), [("csv", "utf-8", ","), ("tsv", "utf-16-le", "\t")]
)
def test_excel_finds_a_bom_and_no_formula(tmp_path, suffix, encoding, separator):
    write_table(tmp_path / f"a.{suffix}", [{"本文": text, "n": -5} for text in FORMULAS[:4]])
    text = (tmp_path / f"a.{suffix}").read_bytes().decode(encoding)
    assert list(csv.reader(text.splitlines(), delimiter=separator)) == [
        ["\ufeff本文", "n"],
        *(["'" + formula, "-5"] for formula in FORMULAS[:4]),
    ]


def test_a_workbook_holds_text_and_no_formula(tmp_path):
    write_table(tmp_path / "a.xlsx", [{"text": text} for text in FORMULAS])
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]} == {"s"}


def test_text_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="line 2: a cell of Excel holds"):
        write_table(tmp_path / "a.xlsx", [{"text": "x" * 40_000}])
    assert not list(tmp_path.iterdir())


def test_workbook_cells_read_as_excel_shows_them(tmp_path):
    path = tmp_path / "a.xlsx"
    row = [7.0, "a", datetime.date(2027, 1, 5), datetime.datetime(2027, 1, 5, 9, 30), 123, 0.1 + 0.2]
    book = workbook(
        path, Cover=[["Tickets"]], Data=[["Title"], [], ["id", "text", "day", "at", "zip", "n"], row]
    )
    book["Data"]["E4"].number_format = "00000"
    book.save(path)
    (case,) = load_cases(path, inputs=["text"])
    assert list(case.fields.values()) == ["7", "a", "2027-01-05", "2027-01-05T09:30:00", "00123", 0.3]
    assert case.source == "a.xlsx line 4"


def test_a_formula_without_its_result_is_not_read_as_empty(tmp_path):
    workbook(tmp_path / "a.xlsx", Data=[["id", "text"], [1, "=A1"]])
    with pytest.raises(InputError, match="line 2: column B holds a formula"):
        read_table(tmp_path / "a.xlsx")


def test_a_table_may_start_anywhere_and_merge_cells_downwards(tmp_path):
    path = tmp_path / "a.xlsx"
    book = workbook(path, Data=[[], [], [None, "text", "kind"], [None, "a", "x"], [None, "b"]], Empty=[])
    book["Data"].merge_cells("C4:C5")
    book.save(path)
    assert read_table(path) == [{"text": "a", "kind": "x"}, {"text": "b", "kind": "x"}]
    assert [case.source for case in load_cases(path, inputs=["text"])] == ["a.xlsx line 4", "a.xlsx line 5"]


def test_a_stray_cell_far_away_is_refused_before_it_fills_the_memory(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Data=[["text"], ["a"]])
    book["Data"]["XFD2000"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="reaches XFD2000"):
        read_table(tmp_path / "a.xlsx")


def test_two_sheets_of_cases_are_ambiguous(tmp_path):
    workbook(tmp_path / "a.xlsx", Jan=[["text"], ["a"]], Feb=[["text"], ["b"]])
    with pytest.raises(InputError, match=r"several sheets .*Jan, Feb"):
        load_cases(tmp_path / "a.xlsx", inputs=["text"])


def test_a_damaged_or_swollen_workbook_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "a.xlsx"
    path.write_text("text\na\n")
    with pytest.raises(InputError, match="not a readable"):
        read_table(path)
    workbook(path, Data=[["text"], ["a"]])
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(path)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="save it as one of those"):
        read_table(tmp_path / "a.xls")
