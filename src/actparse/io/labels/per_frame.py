"""Lists with one label per frame, MS-TCN's ground truth and predictions among them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from actparse.errors import DataError
from actparse.io import cells, limits, mstcn, roles
from actparse.io.labelling import Interval, Labelling
from actparse.io.names import tidy
from actparse.io.text import Sheet, as_data_errors
from actparse.segments import BACKGROUND

PREDICTION_TITLE = "### Frame level recognition: ###"


def is_prediction(path: Path) -> bool:
    """Whether the file is MS-TCN's output: a title, then all labels on one line."""
    with as_data_errors(path, "text"), path.open("rb") as file:
        return PREDICTION_TITLE.encode() in file.readline(100)


def is_plain_list(sheet: Sheet) -> bool:
    """Whether the file holds one label a line and has no header."""
    rows = [row.cells for row in sheet.head]
    if any(roles.is_label(cell) for cell in rows[0]):
        return False
    if all(len(row) == 1 for row in rows):
        texts = [row[0].strip() for row in rows]
        if all(text.isdigit() for text in texts):
            return bool(mstcn.find_root(sheet.path))
        return 2 * sum(map(cells.is_word, texts[1:])) >= max(len(texts) - 1, 1)
    is_csv = sheet.path.suffix.lower() in (".csv", ".tsv")
    return not is_csv and not any(cells.is_value(cell) for row in rows for cell in row)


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
