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
from actparse.io.labels.formats.building import Builder, with_frames
from actparse.io.labels.formats.layout import POINTS, STARTS, STOPS, find_layout
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.names import name_key, tidy
from actparse.io.text import Row, Sheet, filled, lines

_KEYS = ("observation", "subject", "tier")
_OWN_ORDER = ["start", "end", "start_frame", "end_frame"]
_NUMBERS = ("start", "end", "duration", "time", "confidence")


def read_segments(sheet: Sheet) -> list[Labelling]:
    """One labelling for each observation, subject and tier in the table."""
    layout = find_layout(sheet)
    if layout is None:
        raise DataError(
            f"{sheet.path} is not a label file. It needs the columns start, end and label "
            "(in seconds), or start_frame, end_frame and label."
        )
    return _Reader(sheet, *layout).labellings()


def _has_quoted_times(sheet: Sheet) -> bool:
    return any(re.match(r'"[-\d]', line) for line in islice(lines(sheet.path), 20))


def _raw_rows(sheet: Sheet) -> list[Row]:
    numbered = enumerate(lines(sheet.path), start=1)
    return [Row(n, text.rstrip("\r\n").split("\t")) for n, text in numbered if text[:3] != "```"]


def _is_units(row: Sequence[str]) -> bool:
    named = any(times.is_unit(name_key(cell)) or roles.is_frame(cell) for cell in row)
    return (named or not any(map(cells.is_word, row))) and not any(map(cells.is_value, row))


class _Reader:
    def __init__(self, sheet: Sheet, header: Row | None, columns: Mapping[str, int]) -> None:
        self._sheet, self._columns = sheet, columns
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
        numeric = [columns[role] for role in _NUMBERS if role in columns]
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
            groups[tuple((k, tidy(self._cell(row, k))) for k in _KEYS if k in columns)].append(
                index
            )
        frames = None
        if in_seconds and {"start_frame", "end_frame"} <= columns.keys():
            frames = np.column_stack([self._times("start_frame"), self._times("end_frame")])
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
                seconds = np.column_stack([starts[members], ends[members]])
                places = [f"line {self._rows[index].line}" for index in members]
                strict = "confidence" in columns or self._names[:4] == _OWN_ORDER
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
            edge = "end" if math.isfinite(start) else "start"
            shown = self._cell(row, edge) or self._cell(row, f"{edge}_frame")
            builder.complain(place, f"the {edge} is {shown[:80]!r}, not a time. Correct the row.")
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
            if not math.isfinite(time) or status not in (*STARTS, *STOPS, *POINTS):
                builder.complain(place, "an event needs a time, and START, STOP or POINT.")
            elif status in POINTS:
                builder.add(Interval(label, time, time, place))
            elif status in STARTS:
                if label in running:
                    builder.complain(running[label].place, f"{label!r} has a START and no STOP.")
                running[label] = Interval(label, time, time, place)
            elif label in running:
                builder.add(running.pop(label)._replace(end=time))
            else:
                builder.complain(place, f"{label!r} has a STOP and no START.")
        for label, begun in running.items():
            builder.complain(begun.place, f"{label!r} has a START and no STOP.")
