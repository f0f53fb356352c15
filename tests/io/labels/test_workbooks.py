from datetime import time, timedelta

import openpyxl
import pytest

from actparse import DataError, io, read_recording, read_recordings
from tests.io import samples
from tests.io.samples import signal, steps

EXPECTED = [("reach", 5, 15), ("grasp", 15, 22)]
HEADER = ["Start", "End", "Step"]
ROWS = [HEADER, [0.5, 1.5, "reach"], [1.5, 2.2, "grasp"]]


def save(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def timed(convert):
    return [HEADER, *([convert(start), convert(end), label] for start, end, label in ROWS[1:])]


BOOKS = {
    "plain": {"a": ROWS},
    "title and margin": {"a": [["Time study"], [], *([None, *row] for row in ROWS)]},
    "among other sheets": {"notes": [["Filmed on Monday"]], "empty": [], "a": ROWS},
    "durations": {"a": timed(lambda s: timedelta(seconds=s))},
    "times of day": {"a": timed(lambda s: time(0, 0, int(s), round(s % 1 * 1e6)))},
    "per frame": {"a": [[label] for label in samples.PER_FRAME.split()]},
    "binary": {"a": [["reach", "grasp"], *([5 <= k < 15, 15 <= k < 22] for k in range(30))]},
    "boris": {"a": [line.split(",") for line in samples.EVENTS.splitlines()]},
}


@pytest.mark.parametrize("name", ["take.labels.xlsx", "take.xlsx"])
@pytest.mark.parametrize("kind", BOOKS)
def test_labels_in_a_workbook(write, tmp_path, kind, name):
    save(tmp_path / name, **BOOKS[kind]), write("take.csv", signal(30))
    assert [steps(one) for one in read_recordings(tmp_path)] == [EXPECTED]


def test_each_sheet_may_label_a_recording(write, tmp_path):
    book = save(tmp_path / "study.xlsx", a=ROWS, b=ROWS[:2])
    write("a.csv", signal(30)), write("b.csv", signal(30))
    assert [steps(one) for one in read_recordings(tmp_path)] == [EXPECTED, EXPECTED[:1]]
    with pytest.raises(DataError, match=r"'a', 'b'.*--observation"):
        io.read_labels(book)


def test_a_fault_is_given_with_its_row(write, tmp_path):
    save(tmp_path / "take.xlsx", a=[["Title"], [], *ROWS, [2.5, "soon", "put"]])
    with pytest.raises(DataError, match="line 6"):
        read_recording(write("take.csv", signal(30)))


def test_workbooks_beside_their_exports_and_notes_are_passed_over(write, tmp_path):
    write("take.csv", signal(30)), write("take.labels.csv", samples.NATIVE)
    save(tmp_path / "take.xlsx", a=[line.split(",") for line in signal(20).split()])
    save(tmp_path / "take.labels.xlsx", a=ROWS[:2])
    save(tmp_path / "people.xlsx", a=[["person", "age", "height"], [1, 31, 1.7], [2, 44, 1.8]])
    assert [(len(one), steps(one)) for one in read_recordings(tmp_path)] == [(30, EXPECTED)]
