"""Reading a label file of any kind, and choosing among its tiers, subjects and observations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from actparse.data.segments import Segment
from actparse.errors import DataError
from actparse.io import limits, roles
from actparse.io.labels.formats import elan, json_files, per_frame, tables
from actparse.io.labels.formats.layout import find_layout
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.labels.placing import rows_to_frames
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.formats import arrays
from actparse.io.signals.formats.files import BINARY_SUFFIXES, TEXT_SUFFIXES, read_table
from actparse.io.signals.recordings import Signal, runs, to_signal
from actparse.io.signals.table import Words
from actparse.io.text import Sheet


def read_all(path: Path, options: ReadOptions) -> list[Labelling]:
    """Every labelling in a file."""
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return [_from_array(path)]
    if suffix in BINARY_SUFFIXES:
        return [_from_columns(path, options)]
    limits.check_file(
        path, limits.SIGNAL_BYTES if suffix in (".csv", ".tsv") else limits.LABEL_BYTES
    )
    if suffix == ".eaf":
        return elan.read_elan(path)
    if suffix == ".json":
        return json_files.read_json(path)
    if per_frame.is_prediction(path):
        return [per_frame.to_labelling(path, per_frame.read_list(path))]
    sheet = Sheet.open(path)
    if not find_layout(sheet):
        named = _names_labels(sheet)
        one_column = all(len(row.cells) == 1 for row in sheet.head)
        if per_frame.is_plain_list(sheet) or (one_column and not named):
            return [per_frame.to_labelling(path, per_frame.read_list(path))]
        if named:
            return [_from_columns(path, options)]
    limits.check_file(path, limits.LABEL_BYTES)
    return tables.read_segments(sheet)


def has_label_column(path: Path) -> bool:
    """Whether a signal file holds labels too."""
    if path.suffix.lower() in TEXT_SUFFIXES and path.is_file():
        return _names_labels(Sheet.open(path))
    is_table = path.suffix.lower() in (".parquet", ".pq", ".npz")
    return is_table and any(map(roles.is_label, read_table(path, ReadOptions()).names))


def choose(
    found: Sequence[Labelling], path: Path, options: ReadOptions, name: str | None = None
) -> Labelling:
    """The one labelling that `options` and the recording's `name` leave."""
    if not found:
        raise DataError(f"{path} holds no labels with times.")
    for key in ("observation", "subject", "tier"):
        present = list(dict.fromkeys(one.keys[key] for one in found if key in one.keys))
        if wanted := getattr(options, key):
            if present and not (kept := matching(found, key, wanted)):
                raise DataError(f"{path} has no {key} {wanted!r}. --{key} takes {listed(present)}.")
            found = kept if present else found
        elif key == "observation" and name:
            found = matching(found, key, name) or found
        found = [one for one in found if one.intervals or one.problems] or found
        present = list(dict.fromkeys(one.keys.get(key, "") for one in found))
        if len(present) > 1:
            raise DataError(
                f"{path} has {len(present)} {key}s: {listed(present)}. Choose one with --{key}."
            )
    if len(found) > 1:
        raise DataError(f"{path} labels the same recording {len(found)} times. Keep one.")
    for remark in found[0].remarks:
        notice("%s", remark)
    return found[0]


def matching(found: Sequence[Labelling], key: str, wanted: str) -> list[Labelling]:
    """The labellings whose `key` is `wanted`, if need be in another letter case."""
    return [one for one in found if one.keys.get(key) == tidy(wanted)] or [
        one for one in found if key in one.keys and name_key(one.keys[key]) == name_key(wanted)
    ]


def _names_labels(sheet: Sheet) -> bool:
    return any(roles.is_label(cell) for row in sheet.head[:20] for cell in row.cells)


def _from_array(path: Path) -> Labelling:
    limits.check_file(path, limits.LABEL_BYTES)
    array = arrays.read_array(path)
    if array.size != max(array.shape, default=0) or not array.size:
        raise DataError(f"{path} has shape {array.shape}; expected one label per frame.")
    labels = [tidy(text) for text in Words.of(array.ravel().tolist()).texts()]
    return per_frame.to_labelling(path, per_frame.with_class_names(labels, path))


def _from_columns(path: Path, options: ReadOptions) -> Labelling:
    """The label column of a table with one row per frame."""
    reading = replace(options, channels=(), labels=True, rate=None)
    signal = to_signal(read_table(path, reading), path.stem, reading)
    segments, clock = _frame_labels(signal, path), signal.recording.clock
    intervals = [Interval(label, s, e, f"frame {s}") for label, s, e in segments]
    labelling = Labelling(
        str(path), "one label per frame", intervals, "frames", length=len(signal.recording)
    )
    if clock.rate is None:
        return labelling
    timed = [i._replace(start=clock.seconds(i.start), end=clock.seconds(i.end)) for i in intervals]
    return replace(labelling, intervals=timed, unit="seconds", clock=clock)


def _frame_labels(signal: Signal, path: Path) -> list[Segment]:
    recording, segments = signal.recording, signal.labels
    if segments is None and recording.categorical:
        rows = recording.values[signal.frames]
        codes = (rows.argmax(axis=1) + 1) * (rows[:, 0] == rows[:, 0])
        segments = runs(Words(["", *recording.channels], codes))
    if segments is None:
        raise DataError(f"{path} has no column named label.")
    return rows_to_frames(segments, signal.frames)
