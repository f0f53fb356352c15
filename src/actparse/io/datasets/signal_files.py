"""Signal files among label files, and in the layout of a data set."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from actparse.errors import DataError, UsageError
from actparse.io import limits
from actparse.io.conform import conform
from actparse.io.datasets import mstcn
from actparse.io.datasets.folders import FolderIndex, is_folder
from actparse.io.labels.formats import per_frame
from actparse.io.labels.formats.layout import find_layout
from actparse.io.labels.naming import recording_name
from actparse.io.options import ReadOptions
from actparse.io.signals.formats import files
from actparse.io.signals.joining import joined
from actparse.io.signals.live import lines
from actparse.io.signals.live.reader import Fact, Frame, FrameReader
from actparse.io.signals.recordings import Signal, to_signal
from actparse.io.signals.table import Table, Words
from actparse.io.text import Sheet


def read_signal(path: Path, options: ReadOptions) -> Signal:
    """A signal file of any format, or another model's list with one label per frame."""
    if is_folder(path):
        raise DataError(f"{path} is a folder, where one recording was expected.")
    if options.join:
        return _joined_signal(path, options)
    return to_signal(_table(path, options), recording_name(path), options)


def joined_files(path: Path, options: ReadOptions) -> list[Path]:
    """The files of the other sensors. In a folder, each has the recording's name."""
    files, name = [], recording_name(path)
    for given in map(Path, options.join):
        if (file := FolderIndex().signal_named(given, name) if is_folder(given) else given) is None:
            raise DataError(f"{given} does not have one signal called {name!r}, to join to {path}.")
        files.append(file)
    return files


def open_frames(path: str | PathLike[str], reader: FrameReader) -> Iterator[Frame | Fact]:
    """The frames of standard input (`-`), a pipe, or a signal file of any format."""
    if reader.options.join and not Path(path).is_file():
        raise UsageError("--join needs a file. In a pipe, each sensor sends JSON lines of its own.")
    if str(path) == "-" or (not reader.options.join and lines.is_plain(Path(path))):
        yield from lines.open_lines(path, reader)
        return
    recording = conform(read_signal(Path(path), reader.options).recording, reader.channels, None)
    yield from reader.replay(recording)


def _joined_signal(path: Path, options: ReadOptions) -> Signal:
    files, alone = joined_files(path, options), replace(options, join=(), channels=())
    first = read_signal(path, alone)
    others = (read_signal(file, replace(alone, labels=False)).recording for file in files)
    whole = joined([first.recording, *others], [path, *files])
    if options.channels:
        table = Table(str(path), first.kind, whole.channels, list(whole.values.T))
        chosen = to_signal(table, whole.name, ReadOptions(channels=options.channels)).recording
        whole = replace(whole, values=chosen.values, channels=chosen.channels)
    return replace(first, recording=whole)


def _table(path: Path, options: ReadOptions) -> Table:
    if not files.is_sheet(path):
        transpose = options.transpose or mstcn.is_features(path)
        return files.read_table(path, replace(options, transpose=transpose))
    limits.check_file(path, limits.SIGNAL_BYTES)
    if per_frame.is_prediction(path):
        return _label_list(path)
    sheet = files.open_sheet(path, options)
    if per_frame.is_plain_list(sheet) or (
        per_frame.is_number_list(sheet) and mstcn.find_root(path)
    ):
        return _label_list(path, sheet)
    if find_layout(sheet):
        raise DataError(f"{path} is a label file, where a signal was expected.")
    return files.read_sheet(sheet, options)


def _label_list(path: Path, sheet: Sheet | None = None) -> Table:
    labels = Words.of(per_frame.read_list(sheet or path))
    column = Words(list(mstcn.label_names(labels.distinct, path).values()), labels.codes)
    return Table(str(path), per_frame.KIND, ["label"], [column])
