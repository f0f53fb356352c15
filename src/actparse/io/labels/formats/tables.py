"""Label tables: our own, BORIS's, Audacity's, and lists of START and STOP events."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.io import cells, roles, times
from actparse.io.labels.formats import boris
from actparse.io.labels.formats.building import Builder, LabelEvent, extent_of, with_frames
from actparse.io.labels.formats.layout import Layout
from actparse.io.labels.formats.owners import Extent, Owner, group_rows
from actparse.io.labels.intervals import Interval, Unit
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import recording_key
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import notice
from actparse.io.text import Row, Sheet, filled

_OWN_ORDER = ["start", "end", "start_frame", "end_frame"]
_NUMBERS = ("start", "end", "duration", "time", "confidence")


def read_segments(
    sheet: Sheet, layout: Layout, tier: str | None, recordings: Container[str]
) -> list[Labelling]:
    """One labelling for each recording, subject and tier in the table."""
    if "label" not in layout.columns:
        label = _label_column(sheet, layout, tier)
        layout = layout._replace(columns={**layout.columns, "label": label})
    return _TableReader(sheet, layout).labellings(recordings)


def read_moments(sheet: Sheet, layout: Layout) -> Labelling:
    """Each row as an interval of no length, at its time or in the middle of its segment."""
    return _TableReader(sheet, layout).moments()


def _label_column(sheet: Sheet, layout: Layout, tier: str | None) -> int:
    """The only column of text that can hold the labels, or the one that `tier` names."""
    names = {i: tidy(layout.header.cells[i]) for i in layout.texts if layout.header}
    chosen = [i for i, name in names.items() if name_key(name) == name_key(tier or "")]
    if len(chosen := chosen or list(names)) > 1:
        raise DataError(
            f"{sheet.path} has no column named label. Rename one of {listed(names.values())}, "
            "or choose it with --tier."
        )
    if not tier:
        notice("%s has no column named label, so %r is used.", sheet.path, names[chosen[0]])
    return chosen[0]


def _has_quoted_times(sheet: Sheet) -> bool:
    return any(re.match(r'"[-\d]', line) for line in islice(sheet.lines(), 20))


def _raw_rows(sheet: Sheet) -> list[Row]:
    numbered = enumerate(sheet.lines(), start=1)
    return [Row(n, text.rstrip("\r\n").split("\t")) for n, text in numbered if text[:3] != "```"]


def _is_units(row: Sequence[str]) -> bool:
    named = any(times.is_unit(name_key(cell)) or roles.is_frame(cell) for cell in row)
    return (named or not any(map(cells.is_word, row))) and not any(map(cells.is_value, row))


class _TableReader:
    def __init__(self, sheet: Sheet, layout: Layout) -> None:
        header, columns = layout.header, layout.columns
        self._sheet, self._columns = sheet, columns
        self._names = header.cells if header else []
        self._tidy = cache(cells.label if header else tidy)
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
        self._in_seconds = bool({"start", "time"} & columns.keys()) and not self._lacks_seconds()
        self._keys = [name_key(name) for name in self._names]
        self._is_boris = layout.is_boris
        self._title = boris.title_values(r for r in sheet.head if header and r.line < header.line)
        # People delete the columns of an export that they do not need.
        behaves = "behavior" in self._keys
        self._modifiers = boris.modifier_columns(self._names) if behaves else []
        like_boris = layout.is_boris or (behaves and "subject" in self._keys)
        self._kind = "Audacity" if header is None else "BORIS" if like_boris else "native"

    def labellings(self, recordings: Container[str]) -> list[Labelling]:
        """The rows, grouped."""
        columns, rows, source = self._columns, self._rows, str(self._sheet.path)
        in_seconds = self._in_seconds
        starts, ends = self._edges(in_seconds)
        frames = None
        if in_seconds and {"start_frame", "end_frame"} <= columns.keys():
            frames = np.column_stack([self._times("start_frame"), self._times("end_frame")])
        found = []
        for owner in self._owners(extent_of(starts, ends), recordings):
            builder, members = Builder(source, self._kind, owner), list(owner.rows)
            if "status" in columns:
                builder.add_events(self._event(rows[i], float(starts[i])) for i in members)
            else:
                for index in members:
                    self._add(builder, rows[index], float(starts[index]), float(ends[index]))
            labelling = builder.finish("seconds" if in_seconds else "frames")
            if frames is not None:
                seconds = np.column_stack([starts[members], ends[members]])
                places = [f"line {rows[index].line}" for index in members]
                strict = "confidence" in columns or self._names[:4] == _OWN_ORDER
                labelling = with_frames(labelling, seconds, frames[members], places, strict=strict)
            found.append(labelling)
        return found

    def moments(self) -> Labelling:
        """See `read_moments`."""
        source, intervals, problems = str(self._sheet.path), [], []
        middles = np.mean(self._edges(self._in_seconds), axis=0).tolist()
        for row, time in zip(self._rows, middles, strict=True):
            label, place = self._label(row), f"line {row.line}"
            if filled(row.cells[len(self._names) or len(row.cells) :]):
                problems.append(f"{source}, {place} has more cells than the first row. Correct it.")
            elif label and math.isfinite(time):
                intervals.append(Interval(label, time, time, place))
            else:
                problems.append(f"{source}, {place}: a mark needs a time or a frame, and a label.")
        unit: Unit = "seconds" if self._in_seconds else "frames"
        return Labelling(source, "marks", intervals, unit, problems=problems)

    def _edges(self, in_seconds: bool) -> tuple[Floats, Floats]:
        """Each row's start and end, which for an event are the same."""
        suffix = "" if in_seconds else "_frame"
        if "status" in self._columns or "start" + suffix not in self._columns:
            starts = ends = self._times("time" if in_seconds else "frame")
        else:
            starts = self._times("start" + suffix)
            has_end = "end" + suffix in self._columns
            ends = self._times("end" + suffix) if has_end else starts + self._times("duration")
        if in_seconds and "behavior" in self._keys and (offsets := self._offsets()).any():
            return (starts - offsets).round(6), (ends - offsets).round(6)
        return starts, ends

    def _offsets(self) -> Floats:
        """What BORIS added to each row's time in the media."""
        texts = self._column(boris.OFFSET)
        known = {text: cells.number(text.replace(",", ".")) for text in set(texts)}
        for row, text in zip(self._rows, texts, strict=False):
            if known[text] is None:
                raise DataError(
                    f"{self._sheet.path}, line {row.line}: the time offset {text[:80]!r} is not "
                    "a number of seconds."
                )
        return np.nan_to_num(np.array([known[text] for text in texts], dtype=float))

    def _column(self, key: str) -> list[str]:
        """The cells under a header, or else what a title row says for all; else none."""
        if key in self._keys:
            return self._cells(self._keys.index(key))
        return [self._title[key]] * len(self._rows) if key in self._title else []

    def _cells(self, index: int) -> list[str]:
        return [row.cells[index] if index < len(row.cells) else "" for row in self._rows]

    def _other_columns(self) -> dict[str, list[str]]:
        """The columns that may say whose row it is."""
        if self._is_boris:
            last = {key: index for index, key in enumerate(self._keys)}
            subjects = {"Subject": self._cells(last["subject"])} if "subject" in last else {}
            return {"Observation id": self._column(boris.OBSERVATION), **subjects}
        taken = {*self._columns.values(), *self._modifiers}
        free = [index for index, name in enumerate(self._names) if index not in taken and name]
        return {tidy(self._names[index]): self._cells(index) for index in free}

    def _owners(
        self, extent: Callable[[Sequence[int]], Extent], recordings: Container[str]
    ) -> Iterator[Owner]:
        """The rows by owner. In BORIS, a recording's video names it before its subject does."""
        media = next(filter(None, map(self._column, boris.MEDIA)), []) if self._is_boris else []
        by_media = any(recording_key(tidy(file)) in recordings for file in set(media))
        columns, named = self._other_columns(), () if by_media else recordings
        for owner in group_rows(str(self._sheet.path), columns, len(self._rows), extent, named):
            files = {tidy(media[row]) for row in owner.rows} if media else set()
            # Times run on from one video to the next, so only a single one names the recording.
            only = files if len(files) == 1 else ()
            yield replace(owner, aliases=[*(() if by_media else owner.aliases), *only])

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
        label = self._tidy(self._cell(row, "label"))
        if not self._modifiers:
            return label
        given = (row.cells[index] for index in self._modifiers if index < len(row.cells))
        return boris.with_modifiers(label, given)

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
        if 0 < len(self._names) < len(row.cells) and filled(row.cells[len(self._names) :]):
            builder.complain(
                place,
                f"there are more cells than the {len(self._names)} columns. "
                "Put a label that holds the separator in quotation marks.",
            )
        elif not (math.isfinite(start) and math.isfinite(end)):
            edge = "end" if math.isfinite(start) else "start"
            shown = self._cell(row, edge if self._in_seconds else f"{edge}_frame")
            builder.complain(place, f"the {edge} is {shown[:80]!r}, not a time. Correct the row.")
        else:
            text = self._cell(row, "confidence")
            sure = cells.number(text, self._decimal) if text else None
            confidence = sure if sure is not None and math.isfinite(sure) else None
            builder.add(Interval(self._label(row), start, end, place, confidence))

    def _event(self, row: Row, time: float) -> LabelEvent:
        status = name_key(self._cell(row, "status"))
        return LabelEvent(self._label(row), status, time, f"line {row.line}")
