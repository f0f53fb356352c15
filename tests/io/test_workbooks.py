from datetime import datetime, time, timedelta

import openpyxl
import pytest

from actparse import DataError, LimitError
from actparse.io import limits
from actparse.io.text import Sheet


@pytest.fixture
def book(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.title = "empty"
    sheet = workbook.create_sheet("data")
    moments = [datetime(2024, 1, 2, 3, 4, 5, 250000), time(0, 1, 2), timedelta(hours=30)]
    for column, value in enumerate(['a, "b"\nc', 7, 1 / 3, True, *moments], start=2):
        sheet.cell(3, column, value)
    workbook.create_sheet("More").append(["x"])
    workbook.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_a_worksheet_gives_rows_of_text_with_their_numbers(book):
    (row,) = Sheet.open(book).head
    assert row.line == 3
    assert row.cells[:4] == ['a, "b" c', "7", repr(1 / 3), "1"]
    assert row.cells[4:] == ["2024-01-02T03:04:05.250000", "00:01:02", "1 day, 6:00:00"]
    assert list(Sheet.open(book).rows(2)) == [row]


def test_a_sheet_is_chosen_by_name(book):
    assert Sheet.open(book, name="more").head[0].cells == ["x"]
    with pytest.raises(DataError, match="Its sheets are 'empty', 'data', 'More'"):
        Sheet.open(book, name="other")


def test_a_broken_or_huge_workbook_is_refused(book, write, monkeypatch):
    with pytest.raises(DataError, match="cannot be read as a workbook"):
        Sheet.open(write("cut.xlsx", book.read_bytes()[:900]))
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1000)
    with pytest.raises(LimitError, match="unpacks"):
        Sheet.open(book)
