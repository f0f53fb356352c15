"""Lists with one label per frame, MS-TCN's ground truth and predictions among them."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import DataError
from actparse.io import cells, limits, roles
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.names import tidy
from actparse.io.signals.formats import arrays
from actparse.io.signals.table import Words
from actparse.io.text import Sheet, as_data_errors

KIND = "one label per frame"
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
    words = sum(cells.is_word(text) or text == UNKNOWN for text in texts[1:])
    return words > 0 and words >= sum(map(cells.is_value, texts))


def is_number_list(sheet: Sheet) -> bool:
    """Whether the file holds one whole number a line, which may be classes or measurements."""
    return all(len(row.cells) == 1 and row.cells[0].strip().isdigit() for row in sheet.head)


def read_list(source: Path | Sheet) -> list[str]:
    """Each frame's label."""
    path = source.path if isinstance(source, Sheet) else source
    limits.check_file(path, limits.LABEL_BYTES)
    if isinstance(source, Sheet) and source.worksheet:
        text = "\n".join("".join(row.cells) for row in source.rows())
    else:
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
    return [distinct[row] for row in rows]


def read_array(path: Path) -> Labelling:
    """A `.npy` array of labels or class numbers."""
    limits.check_file(path, limits.LABEL_BYTES)
    array = arrays.read_array(path)
    if array.size != max(array.shape, default=0) or not array.size:
        raise DataError(f"{path} has shape {array.shape}; expected one label per frame.")
    return to_labelling(path, map(tidy, Words.of(array.ravel().tolist()).texts()))


def to_labelling(path: Path, labels: Iterable[str]) -> Labelling:
    """The runs of equal labels."""
    intervals, start = [], 0
    for label, run in groupby(labels):
        end = start + len(list(run))
        intervals.append(Interval(label or BACKGROUND, start, end, f"frame {start}"))
        start = end
    return Labelling(str(path), KIND, intervals, "frames", length=start)
