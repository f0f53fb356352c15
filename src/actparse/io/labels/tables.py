"""Label tables: our own, BORIS's, Audacity's, and lists of START and STOP events."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from actparse.errors import DataError
from actparse.io import cells, roles, times
from actparse.io.labelling import Interval, Labelling
from actparse.io.labels.building import Builder, with_frames
from actparse.io.names import name_key, tidy
from actparse.io.options import ReadOptions
from actparse.io.text import Row, Sheet, filled, lines

_EDGES = {
    "start": r"start|begin|onset|from",
    "end": r"end|stop|offset|to|finish",
    "duration": r"duration|length",
}
_NAMES = {
    "label": (*roles.LABEL_NAMES, *roles.PREDICTION_NAMES, "step", "name", "text", "trial_type"),
    "subject": ("subject",),
    "tier": ("tier",),
    "observation": ("observation_id", "observation", "recording", "recording_id", "video_id"),
    "confidence": ("confidence",),
}
_STARTS, _STOPS, _POINTS = ("start", "begin", "on"), ("stop", "end", "off"), ("point",)
_HEADERLESS = {"start": 0, "end": 1, "label": 2}


def holds_segments(sheet: Sheet) -> bool:
    """Whether the table lists segments or events, and not frames."""
    return _layout(sheet) is not None


def read_segments(sheet: Sheet, options: ReadOptions) -> list[Labelling]:
    """One labelling for each observation, subject and tier in the table."""
    layout = _layout(sheet)
    if layout is None:
        raise DataError(
            f"{sheet.path} is not a label file. It needs the columns start, end and label "
            "(in seconds), or start_frame, end_frame and label."
        )
    return _Reader(sheet, *layout, options).labellings()


def _layout(sheet: Sheet) -> tuple[Row | None, Mapping[str, int]] | None:
    """The header, and the column of each role."""
    for number, row in enumerate(sheet.head):
        if len(row.cells) > 200 or (number > 40 or (cells.is_value(row.cells[0]) and number > 0)):
            break
        columns = _roles(row.cells)
        if "label" not in columns:
            continue
        if {"start_frame", "end_frame"} <= columns.keys():
            return row, columns
        if "start" in columns and {"end", "duration"} & columns.keys():
            return row, columns
        status = _status_column(sheet.head[number + 1 :], columns["label"])
        if status is not None and {"time", "frame"} & columns.keys():
            return row, {**columns, "status": status}
    rows = [row.cells for row in sheet.head if row.cells[0].strip() != "\\"]
    rows = rows[next((i for i, row in enumerate(rows) if len(row) > 1 < filled(row)), 0) :]
    timed = [row for row in rows if len(row) > 1 and all(map(cells.is_value, row[:2]))]
    if timed and any(map(cells.is_value, rows[0][:2])):
        worded = any(cells.is_word(" ".join(row[2:])) for row in timed)
        named = "label" in sheet.path.name.lower()
        narrow = sheet.separator == " " or all(filled(row) <= 3 for row in timed)
        if narrow and (worded or (len(timed[0]) == 3 and (named or _chained(timed)))):
            return None, _HEADERLESS
    return None


def _chained(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first two columns run like the starts and ends of successive segments."""
    edges = [cells.number(cell.replace(",", ".")) or 0.0 for row in rows for cell in row[:2]]
    return edges == sorted(edges) and all(row[2:3] and row[2].strip().isdigit() for row in rows)


def _roles(names: Sequence[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    keys = [name_key(name) for name in names]
    for role, known in _NAMES.items():
        if found := next((key for key in known if key in keys), None):
            columns[role] = keys.index(found)
    for index, name in enumerate(names):
        words = [w for w in times.words(name) if w and not times.is_unit(w) and w != "in"]
        for edge, spellings in _EDGES.items():
            text = "".join(words)
            if re.fullmatch(rf"(?:t|time)?(?:{spellings})(?:time|timestamp)?", text):
                columns.setdefault(edge, index)
            elif re.fullmatch(
                rf"frames?(?:{spellings})|(?:{spellings})(?:frames?|idx|index)", text
            ):
                columns.setdefault(f"{edge}_frame", index)
        if roles.is_time(name) or roles.is_frame(name):
            columns.setdefault("time" if roles.is_time(name) else "frame", index)
    return columns


def _status_column(rows: Sequence[Row], label: int) -> int | None:
    width = max((len(row.cells) for row in rows), default=0)
    for index in range(width):
        seen = [name_key(row.cells[index]) for row in rows if index < len(row.cells)]
        known = sum(word in (*_STARTS, *_STOPS, *_POINTS) for word in seen)
        if index != label and 2 * known > len(rows) and {"start", "stop", "point"} & set(seen):
            return index
    return None


def _has_quoted_times(sheet: Sheet) -> bool:
    return any(re.match(r'"[-\d]', line) for line in islice(lines(sheet.path), 20))


def _raw_rows(sheet: Sheet) -> list[Row]:
    numbered = enumerate(lines(sheet.path), start=1)
    return [Row(n, text.rstrip("\r\n").split("\t")) for n, text in numbered if text[:3] != "```"]


def _is_units(row: Sequence[str]) -> bool:
    named = any(times.is_unit(name_key(cell)) or roles.is_frame(cell) for cell in row)
    return (named or not any(map(cells.is_word, row))) and not any(map(cells.is_value, row))


class _Reader:
    def __init__(
        self, sheet: Sheet, header: Row | None, columns: Mapping[str, int], options: ReadOptions
    ) -> None:
        self._sheet, self._columns, self._options = sheet, columns, options
        self._names = header.cells if header else []
        self._units: Sequence[str] = []
        # Audacity writes labels as they are, quotation marks included.
        is_raw = header is None and sheet.separator == "\t" and not _has_quoted_times(sheet)
        found = _raw_rows(sheet) if is_raw else sheet.rows(header.line if header else 0)
        rows = [row for row in found if self._is_data(row)]
        if header is None:
            rows = rows[next((i for i, row in enumerate(rows) if filled(row.cells) > 1), 0) :]
        elif rows and _is_units(rows[0].cells):
            self._units = rows.pop(0).cells
        self._rows = rows
        numeric = [columns[role] for role in (*_EDGES, "time", "confidence") if role in columns]
        self._decimal = sheet.decimal_mark(
            [row.cells[i] for i in numeric if i < len(row.cells)] for row in rows[:1000]
        )
        keys = {name_key(name) for name in self._names}
        boris = {"behavior", "subject"} <= keys
        self._kind = "Audacity" if header is None else "BORIS" if boris else "native"

    def labellings(self) -> list[Labelling]:
        """The rows, grouped."""
        columns = self._columns
        in_seconds = {"start", "time"} & columns.keys() and not self._lacks_seconds()
        suffix = "" if in_seconds else "_frame"
        if "status" in columns:
            starts = ends = self._times("time" if in_seconds else "frame")
        else:
            starts = self._times("start" + suffix)
            has_end = "end" + suffix in columns
            ends = self._times("end" + suffix) if has_end else starts + self._times("duration")
        groups = defaultdict(list)
        for index, row in enumerate(self._rows):
            roles_ = [role for role in ("observation", "subject", "tier") if role in columns]
            groups[tuple((role, tidy(self._cell(row, role))) for role in roles_)].append(index)
        both = in_seconds and {"start_frame", "end_frame"} <= columns.keys()
        frames = (
            np.column_stack([self._times(r) for r in ("start_frame", "end_frame")])
            if both
            else None
        )
        found = []
        for keys, members in (groups or {(): []}).items():
            builder = Builder(str(self._sheet.path), self._kind, dict(keys))
            if "status" in columns:
                self._pair_events(builder, members, starts)
            else:
                for index in members:
                    self._add(builder, self._rows[index], float(starts[index]), float(ends[index]))
            labelling = builder.finish("seconds" if in_seconds else "frames")
            if frames is not None:
                seconds = np.column_stack([starts, ends])[members]
                places = [f"line {self._rows[index].line}" for index in members]
                strict = "confidence" in columns
                labelling = with_frames(labelling, seconds, frames[members], places, strict=strict)
            found.append(labelling)
        return found

    def _is_data(self, row: Row) -> bool:
        if not filled(row.cells) or row.cells[0].strip() == "\\":
            return False
        return not (len(row.cells) == 1 and row.cells[0].startswith("#"))

    def _lacks_seconds(self) -> bool:
        if "start_frame" not in self._columns or "end_frame" not in self._columns:
            return False
        partial = not {"end", "duration"} & self._columns.keys()
        return partial or not any(self._cell(row, "start").strip() for row in self._rows)

    def _cell(self, row: Row, role: str) -> str:
        index = self._columns.get(role, len(row.cells))
        if role == "label" and not self._names:
            return self._sheet.separator.join(row.cells[index:]).strip(self._sheet.separator)
        return row.cells[index] if index < len(row.cells) else ""

    def _label(self, row: Row) -> str:
        return (cells.label if self._names else tidy)(self._cell(row, "label"))

    def _times(self, role: str) -> np.ndarray:
        """A column in seconds or frames, NaN where a cell holds neither."""
        texts = [self._cell(row, role) for row in self._rows]
        if texts and cells.is_moment(texts[0]) and cells.number(texts[0], self._decimal) is None:
            path = self._sheet.path
            return times.from_text(texts, lambda index: f"{path}, line {self._rows[index].line}")
        values = np.array([cells.number(text, self._decimal) for text in texts], dtype=float)
        if role.endswith("frame"):
            return values
        index = self._columns[role]
        stated = times.stated_ticks(
            *(row[index] for row in (self._names, self._units) if row[index:])
        )
        known = np.abs(values[np.isfinite(values)])
        usual = float(np.median(known)) if len(known) else 0.0
        return values / (stated or times.epoch_ticks(usual))

    def _add(self, builder: Builder, row: Row, start: float, end: float) -> None:
        place = f"line {row.line}"
        if self._names and filled(row.cells[len(self._names) :]):
            builder.complain(
                place,
                f"there are more cells than the {len(self._names)} columns. "
                "Put a label that holds the separator in quotation marks.",
            )
        elif not (math.isfinite(start) and math.isfinite(end)):
            shown = self._sheet.separator.join(row.cells)[:100]
            edge = "end" if math.isfinite(start) else "start"
            builder.complain(place, f"{shown!r} has no valid {edge}. Correct or remove the row.")
        else:
            sure = cells.number(self._cell(row, "confidence"), self._decimal)
            confidence = sure if sure is not None and math.isfinite(sure) else None
            builder.add(Interval(self._label(row), start, end, place, confidence))

    def _pair_events(self, builder: Builder, members: Sequence[int], moments: np.ndarray) -> None:
        running: dict[str, Interval] = {}
        events = [(self._rows[index], float(moments[index])) for index in members]
        for row, time in events:
            label, place = self._label(row), f"line {row.line}"
            status = name_key(self._cell(row, "status"))
            if not math.isfinite(time) or status not in (*_STARTS, *_STOPS, *_POINTS):
                builder.complain(place, "an event needs a time, and START, STOP or POINT.")
            elif status in _POINTS:
                builder.add(Interval(label, time, time, place))
            elif status in _STARTS:
                if label in running:
                    builder.complain(running[label].place, f"{label!r} has a START and no STOP.")
                running[label] = Interval(label, time, time, place)
            elif label in running:
                builder.add(running.pop(label)._replace(end=time))
            else:
                builder.complain(place, f"{label!r} has a STOP and no START.")
        for label, begun in running.items():
            builder.complain(begun.place, f"{label!r} has a START and no STOP.")
