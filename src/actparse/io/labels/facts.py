"""Label files that fall short of timed labels: lists of steps, marks, and some spans."""

from __future__ import annotations

import math
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from actparse.data.known import Mark
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.errors import DataError
from actparse.io import cells, limits
from actparse.io.labels.formats import per_frame, tables
from actparse.io.labels.formats.layout import find_layout, find_marks_layout, names_labels
from actparse.io.labels.grid import FrameGrid, to_spans
from actparse.io.labels.intervals import refuse
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import FactKind, fact_kind
from actparse.io.labels.placing import place
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.files import is_sheet
from actparse.io.text import Sheet, is_decoration, lines

_BULLET = re.compile(r"(\d+[.)]|[-*•])\s+")
_QUOTED = re.compile(r'"(.*)"')
# A frame's own time, rounded down to a few decimals, still names that frame.
_EARLY = 0.25
# No label can hold this character, so it tells background that a file states from its gaps.
_STATED_BACKGROUND = "\0"


def kind_of_facts(path: Path) -> FactKind:
    """By a file's name, or else by its rows: labels of frames mostly repeat the one before."""
    if kind := fact_kind(path):
        return kind
    if not is_sheet(path) or per_frame.is_prediction(path):
        return "spans"
    sheet = Sheet.open(path, limits.SIGNAL_BYTES)
    if find_layout(sheet):
        return "spans"
    if layout := find_marks_layout(sheet):
        column = slice(layout.columns["label"], layout.columns["label"] + 1)
        return "marks" if _mostly_change([row.cells[column] for row in sheet.head]) else "spans"
    rows = [row.cells for row in sheet.head]
    is_list = len(rows) == 1 or (per_frame.is_plain_list(sheet) and _mostly_change(rows))
    return "steps" if is_list else "spans"


def read_steps(path: Path) -> list[str]:
    """One step a line. Empty lines, a header, and numbers or bullets before every step go."""
    limits.check_file(path, limits.LABEL_BYTES)
    rows = [line.strip().rstrip(",;\t") for line in lines(path) if not is_decoration(line)]
    rows = [row for row in rows if row]
    if len(rows) > 1 and names_labels(rows[0].rstrip(":")) and rows[0] not in rows[1:]:
        del rows[0]
    if not rows:
        raise DataError(f"{path} is empty. List the steps one a line, or write {BACKGROUND}.")
    if all(map(_BULLET.match, rows)):
        rows = [_BULLET.sub("", row, count=1) for row in rows]
    parts = [re.split(r"[,;\t]", row) for row in rows if not _QUOTED.fullmatch(row)]
    for row in parts:
        if len(row) > 1 and (len(rows) == 1 or any(map(cells.is_value, row))):
            raise DataError(
                f"{path} has several cells on the line of {row[0][:80]!r}. Write one step a line "
                "with no times, and put a name that holds a comma in quotation marks."
            )
    quoted = (_QUOTED.fullmatch(row) for row in rows)
    return [
        cells.label(found[1].replace('""', '"') if found else row)
        for found, row in zip(quoted, rows, strict=True)
    ]


def read_marks(path: Path, grid: FrameGrid, options: ReadOptions) -> list[Mark]:
    """The rows of `time,label` or `frame,label`, on the frames of `grid`."""
    sheet = Sheet.open(path, limits.LABEL_BYTES)
    layout = find_layout(sheet) or find_marks_layout(sheet)
    if layout is None or "label" not in layout.columns:
        raise DataError(f"{path} needs a first row of time,label (in seconds) or frame,label.")
    moments = tables.read_moments(sheet, layout)
    spans, slack = to_spans(moments, grid, options)
    marks, problems = [], list(moments.problems)
    for given, span in zip(moments.intervals, spans, strict=True):
        if -slack <= span.start <= grid.length + slack:
            frame = min(max(math.floor(span.start + _EARLY), 0), grid.length - 1)
            marks.append(Mark(span.label, frame))
        elif not options.crop:
            problems.append(
                f"{path}, {given.place}: {given.label[:80]!r} at {given.start:.13g} lies outside "
                f"the {grid.length} frames of {grid.name}. Correct it or its unit, move the marks "
                "with --label-offset, or drop it with --crop."
            )
    refuse(problems)
    return marks


def stated_spans(labelling: Labelling, grid: FrameGrid, options: ReadOptions) -> list[Segment]:
    """Only what the file's rows say. Its gaps and its `?` are left open."""
    intervals = [
        one._replace(label=_STATED_BACKGROUND) if one.label == BACKGROUND else one
        for one in labelling.intervals
    ]
    placed = place(replace(labelling, intervals=intervals), grid, options)
    if placed.problems:
        refuse(place(labelling, grid, options).problems or placed.problems)
    return [
        Segment(BACKGROUND if label == _STATED_BACKGROUND else label, start, end)
        for label, start, end in placed.segments
        if label not in (BACKGROUND, UNKNOWN)
    ]


def _mostly_change(rows: list[list[str]]) -> bool:
    return 2 * sum(before != after for before, after in pairwise(rows)) >= len(rows)
