from datetime import datetime, time, timedelta

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

import actparse as ap
from tests.io import samples

COVER = [["Exported on", "2024-03-05"], ["Rows", 20], ["Version", 2]]
VALUES = [[k + 0.123456789012, -k] for k in range(20)]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "stamp",
    [
        lambda k: k / 10,
        lambda k: datetime(2024, 3, 5, 9) + timedelta(seconds=k / 10),
        lambda k: time(9, 0, k // 10, k % 10 * 100_000),
        lambda k: timedelta(seconds=k / 10),
    ],
    ids=["seconds", "dates", "times of day", "durations"],
)
def test_a_worksheet_below_a_title(tmp_path, stamp):
    rows = [["Take 1"], [], [None, "Time", "x", "y"]]
    rows += [[None, stamp(k), *row] for k, row in enumerate(VALUES)]
    recording = ap.read_recording(workbook(tmp_path / "a.xlsx", data=rows))
    assert (recording.channels, recording.rate) == (("x", "y"), 10)
    assert_array_equal(recording.values, VALUES)


def test_a_workbook_in_a_folder_gets_its_labels(tmp_path, write):
    rows = [*VALUES[:5], ["#N/A", None], *VALUES * 3]
    workbook(tmp_path / "a.xlsx", cover=COVER, data=[["x", "y"], *rows])
    write("a.labels.csv", "start,end,label\n0.5,1,cut\n")
    (recording,) = ap.read_recordings(tmp_path, rate=10)
    assert samples.steps(recording) == [("cut", 5, 10)]
    assert np.flatnonzero(np.isnan(recording.values).all(axis=1)).tolist() == [5]


def test_other_sheets_are_named_and_can_be_chosen(tmp_path, caplog):
    path = workbook(tmp_path / "a.xlsx", left=[["x", "y"], *VALUES], right=[["u", "v"], *VALUES])
    assert ap.read_recording(path).channels == ("x", "y")
    assert "--block chooses another: 'right'" in caplog.text
    assert ap.read_recording(path, block="Right").channels == ("u", "v")


def test_a_cover_sheet_is_passed_over(tmp_path):
    path = workbook(tmp_path / "a.xlsx", cover=COVER, empty=[], data=[["x", "y"], *VALUES])
    assert_array_equal(ap.read_recording(path).values, VALUES)
