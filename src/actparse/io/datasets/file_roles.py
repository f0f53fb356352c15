"""Whether a file is a signal or holds labels, by its name and its first lines."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Literal

from actparse.errors import ActparseError
from actparse.io import cells, roles
from actparse.io.datasets import mstcn
from actparse.io.labels.formats import frame_tables, per_frame
from actparse.io.labels.formats.layout import find_layout
from actparse.io.labels.formats.owners import owner_key
from actparse.io.labels.naming import fact_kind, has_label_tag
from actparse.io.labels.reading import open_sheets
from actparse.io.signals.formats.files import BINARY_SUFFIXES, is_sheet
from actparse.io.text import Sheet, filled

# A list with one label per frame can be the truth, or another model's output.
Role = Literal["signal", "labels", "either", "facts", "other"]

_JSON_MARKS = (b'"annotation', b'"completions"', b'"segments"', b'"label"')
# A workbook with no clock and fewer rows is more likely someone's notes.
_FEWEST_FRAMES = 50


def file_role(path: Path) -> Role:
    """What a file holds."""
    suffix = path.suffix.lower()
    if fact_kind(path):
        return "facts"
    if has_label_tag(path) or suffix in (".eaf", ".boris"):
        return "labels"
    if suffix in BINARY_SUFFIXES or path.is_dir():
        return "signal"
    # A file that cannot be read gets its error from the reader, not from here.
    with suppress(ActparseError, OSError):
        if suffix == ".json":
            with path.open("rb") as file:
                head = file.read(2**20)
            return "labels" if any(mark in head for mark in _JSON_MARKS) else "other"
        if per_frame.is_prediction(path):
            return "either"
        if not suffix and not mstcn.find_root(path):
            return "other"
        return _sheet_role(Sheet.open(path))
    return "signal" if suffix in (".csv", ".tsv") else "other"


def is_binary_table(path: Path) -> bool:
    """Whether a file is a table with a column of 0 and 1 for each action."""
    with suppress(ActparseError):
        return is_sheet(path) and frame_tables.is_binary(Sheet.open(path))
    return False


def _sheet_role(sheet: Sheet) -> Role:
    if find_layout(sheet):
        return "labels"
    if _has_only_labels(sheet):
        return "either"
    if not sheet.worksheet or _has_frames(sheet):
        return "signal"
    # Notes or an ethogram may come before the sheets that matter.
    sheets = list(open_sheets(sheet.path)) if sheet.worksheet.others else []
    if any(map(find_layout, sheets)):
        return "labels"
    return "signal" if any(map(_has_frames, sheets)) else "other"


def _has_only_labels(sheet: Sheet) -> bool:
    names = sheet.head[0].cells
    if any(map(roles.is_label, names)):
        return all(
            roles.is_label(name) or roles.is_time(name) or roles.is_index(name) or owner_key(name)
            for name in names
        )
    return per_frame.is_number_list(sheet) or per_frame.is_plain_list(sheet)


def _has_frames(sheet: Sheet) -> bool:
    names = (cell for row in sheet.head[:20] for cell in row.cells)
    if any(roles.is_time(name) or roles.is_frame(name) for name in names):
        return True
    last = sheet.head[-1].cells
    return len(sheet.head) > _FEWEST_FRAMES and 2 * sum(map(cells.is_value, last)) >= filled(last)
