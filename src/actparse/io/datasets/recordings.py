"""Recordings from files, folders and memory, each with its labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from actparse import progress
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.supervision import named_labels
from actparse.errors import DataError
from actparse.io.datasets.folders import DATA_SUFFIXES, FolderIndex, Paths, as_paths
from actparse.io.datasets.known_files import known_files, read_known
from actparse.io.datasets.pairing import LabelFinder
from actparse.io.datasets.signal_files import read_signal
from actparse.io.labels.grid import FrameGrid
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import recording_name
from actparse.io.labels.placing import Placed, place, rows_to_frames
from actparse.io.names import listed
from actparse.io.options import ReadOptions, mention_look_alikes, notice
from actparse.io.signals.formats import arrays
from actparse.io.signals.recordings import Signal, to_signal
from actparse.io.text import as_data_errors


def read_recording(source: Any, *, known: Paths = (), **options: Any) -> Recording:
    """Read a signal of any format, with the labels that lie beside it.

    Parameters
    ----------
    source : path, data frame, array, or mapping of arrays
        Arrays are (frames, channels).
    known : path, or iterable of paths
        Steps, marks or label files, or folders with such files under the signal's name. What
        their rows state becomes the recording's `known`, in place of what lies beside it.
    **options
        The options of `docs/formats.md`, as keywords: `rate` in Hz, `channels`, `tier`, and so
        on. `labels=False` reads no labels, and `labels=PATH` names their file or folder.

    Returns
    -------
    Recording
        On an even clock. Its `labels` are None if there are no timed ones, and its `known` then
        holds any NAME.steps.txt, NAME.marks.csv and NAME.spans.csv.

    Raises
    ------
    DataError
        If the signal or its labels cannot be read, or do not fit together.
    UsageError
        If an option is unknown or has no valid value.

    Examples
    --------
    >>> read_recording({"x": [0.1, 0.2, 0.9], "label": ["", "", "lift"]}, rate=30).labels[-1]
    Segment(label='lift', start=2, end=3)
    """
    if _are_files(source):
        source, options = source[0], {**options, "join": source[1:]}
    reader = Reader(ReadOptions.of(options))
    path = Path(source) if isinstance(source, (str, PathLike)) else None
    signal = reader.signal(path) if path else _memory_signal(source, reader.options)
    recording = reader.labelled(signal, reader.finder.labelling(path), path)
    if files := known_files(as_paths(known), recording.name, reader.index):
        recording = replace(recording, known=reader.known(signal, files, path))
    mention_look_alikes(named_labels(recording))
    return recording


def read_recordings(paths: Paths, **options: Any) -> list[Recording]:
    """Read all recordings in a folder, each with its labels.

    Parameters
    ----------
    paths : path, or iterable of paths
        Folders, MS-TCN data sets or signal files.
    **options
        As for `read_recording`. `split` chooses one list of an MS-TCN data set.

    Returns
    -------
    list of Recording
        Those of a folder are in order of their names.

    Raises
    ------
    DataError
        At the first file that cannot be read. `check` lists them all.
    """
    reader = Reader(ReadOptions.of(options), whole_folders=True)
    given = as_paths(paths)
    files = reader.index.signals(given, reader.options.split)
    for problem in shared_names(files):
        raise DataError(problem)
    recordings = []
    for done, file in enumerate(files, start=1):
        recordings.append(reader.recording(file))
        progress.report("Reading", done, len(files))
    for remark in reader.finder.unpaired(given):
        notice("%s", remark)
    mention_look_alikes(label for one in recordings for label in named_labels(one))
    return recordings


def as_recording(given: Any) -> Recording:
    """A `Recording` from one, a path, a data frame, or an array of values or of hard labels."""
    if isinstance(given, Recording):
        return given
    if isinstance(given, (str, PathLike)):
        return read_recording(given, labels=False)
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf" and given.ndim < 3:
        return Recording(given)
    return read_recording(given)


def shared_names(files: Sequence[Path]) -> list[str]:
    """A message for each name that several signal files have."""
    counts = Counter(map(recording_name, files))
    return [
        f"{listed(f for f in files if recording_name(f) == name)} are all the recording "
        f"{name!r}. Rename or remove all but one."
        for name, count in counts.items()
        if count > 1
    ]


class Reader:
    """Reads recordings, and remembers folders and label files that serve several."""

    def __init__(self, options: ReadOptions, whole_folders: bool = False) -> None:
        self.options, self.index = options, FolderIndex()
        self.finder = LabelFinder(self.index, options, whole_folders)

    def recording(self, path: Path) -> Recording:
        """One recording with its labels."""
        return self.labelled(self.signal(path), self.finder.labelling(path), path)

    def signal(self, path: Path) -> Signal:
        """One signal."""
        return read_signal(path, self.options)

    def labelled(self, signal: Signal, labelling: Labelling | None, path: Path | None) -> Recording:
        """The signal's recording with its timed labels, or else with what is known of it."""
        if placed := self.place(signal, labelling, path):
            return replace(signal.recording, labels=placed.checked())
        if files := self.finder.fact_files(path):
            return replace(signal.recording, known=self.known(signal, files, path))
        return signal.recording

    def known(self, signal: Signal, files: Sequence[Path], path: Path | None) -> Known:
        """What `files` state, on the signal's frames."""
        return read_known(files, signal.recording.name, signal_grid(signal, path), self.options)

    def place(
        self, signal: Signal, labelling: Labelling | None, path: Path | None
    ) -> Placed | None:
        """The labels of a file, or else of the signal's label column, on the signal's frames."""
        if labelling is not None:
            if signal.labels is not None and self.options.labels is True:
                notice("%s has a label column; %s is used in its place.", path, labelling.source)
            return place(labelling, signal_grid(signal, path), self.options)
        if signal.labels is None or self.options.labels is False:
            return None
        return Placed(rows_to_frames(signal.labels, signal.frames))


def signal_grid(signal: Signal, path: Path | None) -> FrameGrid:
    """The frames of a signal, for labels to go on."""
    recording = signal.recording
    name = str(path or recording.name)
    counter = signal.first_frame, signal.frame_step
    return FrameGrid(name, recording.clock, len(recording), signal.frames, signal.ticks, *counter)


def _are_files(source: Any) -> bool:
    """Whether it is a list of paths, and not one of values or of hard labels."""
    first = source[0] if isinstance(source, (list, tuple)) and source else None
    if isinstance(first, str):
        return Path(first).suffix.lower() in set(DATA_SUFFIXES) - {""}
    return isinstance(first, PathLike)


def _memory_signal(given: Any, options: ReadOptions) -> Signal:
    name = "recording"
    with as_data_errors("The value given", "a recording"):
        if hasattr(given, "to_frame"):
            given = given.to_frame()
        if hasattr(given, "iloc"):
            table = arrays.from_frame("the data frame", given)
        else:
            named = given if isinstance(given, Mapping) else {"": given}
            table = arrays.from_arrays("the array", named, transpose=options.transpose)
    return to_signal(table, name, options)
