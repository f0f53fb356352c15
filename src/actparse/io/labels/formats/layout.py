"""Recognising a table of segments or events, and the role of each of its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from actparse.io import cells, roles, times
from actparse.io.names import name_key
from actparse.io.text import Row, Sheet, filled

STARTS, STOPS, POINTS = ("start", "begin", "on"), ("stop", "end", "off"), ("point",)

# Earlier names win: BORIS has both `Stop (s)` and `Time offset (s)`.
_EDGES = {
    "start": ("start", "begin", "onset", "from"),
    "end": ("end", "stop", "finish", "to", "offset"),
    "duration": ("duration", "length"),
}
_NAMES = {
    "label": (*roles.LABEL_NAMES, *roles.PREDICTION_NAMES, "step", "name", "text", "trial_type"),
    "subject": ("subject",),
    "tier": ("tier",),
    "observation": ("observation_id", "observation", "recording", "recording_id", "video_id"),
    "confidence": ("confidence",),
}
_WIDEST = 200


class Layout(NamedTuple):
    """The header, if there is one, and the column of each role."""

    header: Row | None
    columns: Mapping[str, int]


def find_layout(sheet: Sheet) -> Layout | None:
    """None unless the table lists segments or events."""
    for number, row in enumerate(sheet.head):
        if len(row.cells) > _WIDEST or cells.is_value(row.cells[0]):
            break
        if not any(name_key(cell) in _NAMES["label"] for cell in row.cells):
            continue
        columns = _roles(row.cells)
        if {"start_frame", "end_frame"} <= columns.keys():
            return Layout(row, columns)
        if "start" in columns and {"end", "duration"} & columns.keys():
            return Layout(row, columns)
        status = _status_column(sheet.head[number + 1 :], columns["label"])
        if status is not None and {"time", "frame"} & columns.keys():
            return Layout(row, {**columns, "status": status})
    return Layout(None, {"start": 0, "end": 1, "label": 2}) if _is_audacity(sheet) else None


def _is_audacity(sheet: Sheet) -> bool:
    """Whether the rows are start, end and label, with no header."""
    rows = [row.cells for row in sheet.head if filled(row.cells) > 1 and row.cells[0] != "\\"]
    if not rows or not any(map(cells.is_value, rows[0][:2])):
        return False
    timed = [row for row in rows if all(map(cells.is_value, row[:2]))]
    if not timed or (sheet.separator != " " and any(filled(row) > 3 for row in timed)):
        return False
    if any(cells.is_word(word) for row in timed for word in row[2:]):
        return True
    # With numbers for labels, the name or the way the segments follow each other must tell.
    edges = [cells.number(cell.replace(",", ".")) or 0.0 for row in timed for cell in row[:2]]
    follow = edges == sorted(edges) and all(row[-1].strip().isdigit() for row in timed)
    return len(timed[0]) == 3 and (follow or "label" in sheet.path.name.lower())


def _roles(names: Sequence[str]) -> dict[str, int]:
    keys = [name_key(name) for name in names]
    bare = [
        "".join(word for word in times.words(name) if not times.is_unit(word) and word != "in")
        for name in names
    ]
    matches = {
        role: [keys.index(key) for key in known if key in keys] for role, known in _NAMES.items()
    }
    matches["time"] = [index for index, name in enumerate(names) if roles.is_time(name)]
    matches["frame"] = [index for index, name in enumerate(names) if roles.is_frame(name)]
    for edge, words in _EDGES.items():
        for role, pattern in (
            (edge, "(t|time)?{0}(time|timestamp)?"),
            (f"{edge}_frame", "frames?{0}|{0}(frames?|idx|index)"),
        ):
            matches[role] = [
                index
                for word in words
                for index, text in enumerate(bare)
                if word in text and re.fullmatch(pattern.format(word), text)
            ]
    return {role: indices[0] for role, indices in matches.items() if indices}


def _status_column(rows: Sequence[Row], label: int) -> int | None:
    width = max((len(row.cells) for row in rows), default=0)
    for index in range(width):
        seen = [name_key(row.cells[index]) for row in rows if index < len(row.cells)]
        known = sum(word in (*STARTS, *STOPS, *POINTS) for word in seen)
        if index != label and 2 * known > len(rows) and {"start", "stop", "point"} & set(seen):
            return index
    return None
