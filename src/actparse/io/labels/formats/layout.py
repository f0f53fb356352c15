"""Recognising a table of segments or events, and the role of each of its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from actparse.io import cells, roles, times
from actparse.io.labels.formats import boris
from actparse.io.labels.formats.building import POINTS, STARTS, STOPS
from actparse.io.labels.formats.owners import owner_key
from actparse.io.names import name_key
from actparse.io.text import Row, Sheet, filled

# Earlier names win: BORIS has both `Stop (s)` and `Time offset (s)`.
_EDGES = {
    "start": ("start", "begin", "onset", "from"),
    "end": ("end", "stop", "finish", "to", "offset"),
    "duration": ("duration", "length"),
}
_LABELS = (
    *(*roles.LABEL_NAMES, *roles.PREDICTION_NAMES, "step", "name", "text", "trial_type", "event"),
    *("event_name", "event_type", "behavior_name", "behaviour_name", "action_name", "step_name"),
)
# Signals have these too, so they name the labels only beside a start and an end.
_SEGMENT_LABELS = ("classifier", "phase", "state", "task", "category", "description")
_NAMES = {"label": (*_LABELS, *_SEGMENT_LABELS), "confidence": ("confidence",)}
_WIDEST = 200
_MOST_NUMBERS = 4


class Layout(NamedTuple):
    """The header, if there is one, and the column of each role.

    If no header names the labels, `texts` holds the columns that may have them.
    """

    header: Row | None
    columns: Mapping[str, int]
    is_boris: bool = False
    texts: Sequence[int] = ()


def find_layout(sheet: Sheet) -> Layout | None:
    """None unless the table lists segments or events."""
    for number, row in enumerate(sheet.head):
        if len(row.cells) > _WIDEST or cells.is_value(row.cells[0]):
            break
        if len(row.cells) < 2:
            continue
        keys = [name_key(cell) for cell in row.cells]
        below = sheet.head[number + 1 :]
        if not any(key in _NAMES["label"] for key in keys):
            if layout := _without_label_name(row, keys, below):
                return layout
            continue
        described = {*keys, *boris.title_values(sheet.head[:number])}
        if is_boris := "behavior" in keys and boris.OBSERVATION in described:
            # A user's variables stand before the subject, and may have any name.
            first = max((index for index, key in enumerate(keys) if key == "subject"), default=0)
            own = [cell if index >= first else "" for index, cell in enumerate(row.cells)]
            own[0] = row.cells[0]
            behavior = len(keys) - 1 - keys[::-1].index("behavior")
            for names in (own, row.cells):
                if columns := _complete({**_roles(*names), "label": behavior}, keys, below):
                    return Layout(row, columns, is_boris)
        elif columns := _complete(_roles(*row.cells), keys, below):
            return Layout(row, columns)
    return Layout(None, {"start": 0, "end": 1, "label": 2}) if _is_audacity(sheet) else None


def find_marks_layout(sheet: Sheet) -> Layout | None:
    """None unless a header names a label, and a time or a frame."""
    for row in sheet.head:
        if len(row.cells) > _WIDEST or cells.is_value(row.cells[0]):
            break
        columns = dict(_roles(*row.cells))
        for place, name in enumerate(row.cells):
            if roles.may_be_time(name) or times.is_unit(name_key(name)):
                columns.setdefault("time", place)
        if "label" in columns and {"time", "frame"} & columns.keys():
            kept = {"label", "time", "frame"} & columns.keys()
            return Layout(row, {role: columns[role] for role in kept})
    return None


def names_labels(cell: str) -> bool:
    """Whether a header says that labels, or steps, stand below it."""
    return name_key(cell).removesuffix("s") in _LABELS


def _complete(
    columns: Mapping[str, int], keys: Sequence[str], below: Sequence[Row]
) -> Mapping[str, int] | None:
    """The columns that say when each label holds, if there are enough."""
    if _has_edges(columns):
        return columns
    if not {"time", "frame"} & columns.keys() or keys[columns["label"]] in _SEGMENT_LABELS:
        return None
    status = _status_column(below, columns["label"])
    return None if status is None else {**columns, "status": status}


def _has_edges(columns: Mapping[str, int]) -> bool:
    in_seconds = "start" in columns and bool({"end", "duration"} & columns.keys())
    return in_seconds or {"start_frame", "end_frame"} <= columns.keys()


def _without_label_name(header: Row, keys: Sequence[str], below: Sequence[Row]) -> Layout | None:
    """Starts, ends and text are segments. With many more numbers, they are a signal's windows."""
    joined = " ".join(keys)
    if not any(word in joined for word in _EDGES["start"]):
        return None
    if not _has_edges(columns := _roles(*header.cells)):
        return None
    texts, numbers = [], 0
    for index, name in enumerate(header.cells):
        if index not in columns.values() and name.strip() and not owner_key(name):
            given = [row.cells[index] for row in below if index < len(row.cells)]
            if 2 * sum(map(cells.is_word, given)) > len(given):
                texts.append(index)
            else:
                numbers += 1
    return Layout(header, columns, texts=texts) if texts and numbers <= _MOST_NUMBERS else None


def _is_audacity(sheet: Sheet) -> bool:
    """Whether the rows are start, end and label, with no header."""
    rows = (row.cells for row in sheet.head if filled(row.cells) > 1 and row.cells[0] != "\\")
    if not any(map(cells.is_value, (first := next(rows, []))[:2])):
        return False
    timed = [row for row in (first, *rows) if all(map(cells.is_value, row[:2]))]
    if not timed or (sheet.separator != " " and any(filled(row) > 3 for row in timed)):
        return False
    if any(cells.is_word(word) for row in timed for word in row[2:]):
        return True
    # With numbers for labels, the name or the way the segments follow each other must tell.
    edges = [cells.number(cell.replace(",", ".")) or 0.0 for row in timed for cell in row[:2]]
    follow = edges == sorted(edges) and all(row[-1].strip().isdigit() for row in timed)
    return len(timed[0]) == 3 and (follow or "label" in sheet.path.name.lower())


@lru_cache(maxsize=64)
def _roles(*names: str) -> Mapping[str, int]:
    """The column of each role. Cached, since the files of a folder share their header."""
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
