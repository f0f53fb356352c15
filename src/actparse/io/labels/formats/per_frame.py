"""Lists with one label per frame, MS-TCN's ground truth and predictions among them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import DataError
from actparse.io import cells, limits, roles
from actparse.io.datasets import mstcn
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.names import tidy
from actparse.io.text import Sheet, as_data_errors

PREDICTION_TITLE = "### Frame level recognition: ###"


def is_prediction(path: Path) -> bool:
    """Whether the file is MS-TCN's output: a title, then all labels on one line."""
    with as_data_errors(path, "text"), path.open("rb") as file:
        return PREDICTION_TITLE.encode() in file.readline(100)


def is_plain_list(sheet: Sheet) -> bool:
    """Whether the file holds one label a line and has no header."""
    rows = [row.cells for row in sheet.head]
    if any(map(roles.is_label, rows[0])) and rows[0] not in rows[1:]:
        return False
    # A label in a text file may hold a comma, so only numbers make it a table.
    has_numbers = any(len(row) > 1 and any(map(cells.is_value, row)) for row in rows)
    if sheet.path.suffix.lower() not in (".csv", ".tsv") and not has_numbers:
        rows = [[sheet.separator.join(row)] for row in rows]
    if any(len(row) > 1 for row in rows):
        return False
    texts = [row[0].strip() for row in rows]
    if all(text.isdigit() for text in texts):
        return bool(mstcn.find_root(sheet.path))
    words = sum(cells.is_word(text) or text == UNKNOWN for text in texts[1:])
    return words > 0 and words >= sum(map(cells.is_value, texts))


def read_list(path: Path) -> list[str]:
    """Each frame's label, '' for an empty line between labels."""
    limits.check_file(path, limits.LABEL_BYTES)
    with as_data_errors(path, "text"):
        text = path.read_text(encoding="utf-8-sig")
    rows = text.strip().split("\n")
    if PREDICTION_TITLE in rows[0]:
        rows = " ".join(rows[1:]).split()
    elif rows[0].startswith("```"):
        rows = rows[1:-1]
    if not any(rows):
        raise DataError(f"{path} holds no labels.")
    distinct = {row: tidy(row) for row in set(rows)}
    if any(not label for label in distinct.values()):
        line = text[: len(text) - len(text.lstrip())].count("\n") + [
            distinct[r] for r in rows
        ].index("")
        raise DataError(
            f"{path}, line {line + 1} is empty, so the frames after it are in doubt. "
            f"Remove the line, or write {BACKGROUND} or ? in it."
        )
    return with_class_names([distinct[row] for row in rows], path)


def with_class_names(labels: list[str], path: Path) -> list[str]:
    """Class numbers as the names that the data set's mapping gives them."""
    if not all(label.isdigit() for label in set(labels)):
        return labels
    names = mstcn.class_names(path)
    return [names.get(label, label) for label in labels]


def to_labelling(path: Path, labels: Iterable[str]) -> Labelling:
    """The runs of equal labels."""
    intervals, start = [], 0
    for label, run in groupby(labels):
        end = start + sum(1 for _ in run)
        intervals.append(Interval(label or BACKGROUND, start, end, f"frame {start}"))
        start = end
    return Labelling(str(path), "one label per frame", intervals, "frames", length=start)
