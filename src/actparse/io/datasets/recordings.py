"""Recordings from files, folders and memory, each with its labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from actparse import progress
from actparse.data.recording import Recording
from actparse.errors import DataError
from actparse.io.datasets.folders import (
    FolderIndex,
    Paths,
    as_paths,
    find_signals,
    is_folder,
    recording_name,
)
from actparse.io.datasets.signal_files import read_signal
from actparse.io.labels import reading as label_files
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.placing import FrameGrid, Placed, place, rows_to_frames
from actparse.io.names import listed
from actparse.io.options import ReadOptions, mention_look_alikes, notice
from actparse.io.signals.formats import arrays
from actparse.io.signals.recordings import Signal, to_signal
from actparse.io.text import as_data_errors


def read_recording(source: Any, **options: Any) -> Recording:
    """A signal file of any format, with the labels that lie beside it, if any.

    `source` may also be a data frame, an array, or a mapping of arrays. `labels=False` skips
    the labels, and `labels=PATH` names their file or folder. For the other options, see
    `docs/formats.md`.
    """
    reader = Reader(ReadOptions.of(options))
    if isinstance(source, (str, PathLike)):
        recording = reader.recording(Path(source))
    else:
        recording = reader.labelled(_memory_signal(source, reader.options), None)
    mention_look_alikes(segment.label for segment in recording.labels or ())
    return recording


def read_recordings(paths: Paths, **options: Any) -> list[Recording]:
    """All recordings in a folder or an MS-TCN data set, or in several, in order of their names."""
    reader = Reader(ReadOptions.of(options), whole_folders=True)
    files = find_signals(paths, **options)
    for problem in shared_names(files):
        raise DataError(problem)
    recordings = []
    for done, file in enumerate(files, start=1):
        recordings.append(reader.recording(file))
        progress.report("Reading", done, len(files))
    for remark in reader.unpaired(paths):
        notice("%s", remark)
    mention_look_alikes(segment.label for one in recordings for segment in one.labels or ())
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


@dataclass
class Reader:
    """Reads recordings, and remembers folders and label files that serve several."""

    options: ReadOptions
    # Looking into every other file of a folder pays only when all of them are read.
    whole_folders: bool = False

    def __post_init__(self) -> None:
        self.index = FolderIndex()
        self.used: set[Path] = set()
        self._collections: dict[Path, list[Labelling]] = {}

    def recording(self, path: Path) -> Recording:
        """One recording with its labels."""
        return self.labelled(self.signal(path), path)

    def signal(self, path: Path) -> Signal:
        """One signal."""
        return read_signal(path, self.options)

    def labelled(self, signal: Signal, path: Path | None) -> Recording:
        """The signal's recording with its labels."""
        placed = self.place(signal, self.labelling(path), path)
        if placed is None:
            return signal.recording
        return replace(signal.recording, labels=placed.checked())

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

    def labelling(self, path: Path | None) -> Labelling | None:
        """The labels for the signal at `path`, if there are any."""
        given, name = self.options.labels, recording_name(path) if path else ""
        if given is False:
            return None
        if given is not True and not Path(given).is_dir():
            return self._from_named_file(Path(given), name)
        if path is None:
            return None
        folder = path.parent if given is True else Path(given)
        files = (
            self.index.labels_beside(path) if given is True else self.index.labels_in(folder, name)
        )
        self.used.update(files)
        if len(files) > 1:
            raise DataError(f"{path} has the label files {listed(files)}. Choose with --labels.")
        if files:
            found = label_files.read_all(files[0], self.options)
            return label_files.choose(found, files[0], self.options, name)
        return self._from_collections(folder, name) if self.whole_folders else None

    def unpaired(self, paths: Paths) -> list[str]:
        """A message for each label file in these folders whose name no signal has."""
        if self.options.labels is not True or self.options.split:
            return []
        found = []
        for folder in filter(is_folder, as_paths(paths)):
            contents = self.index.contents(folder)
            names = {recording_name(file).casefold() for file in contents.signals}
            found += [
                f"{file} has no signal file of the same name."
                for file in contents.labels
                if file not in self.used and recording_name(file).casefold() not in names
            ]
        return found

    def _collection(self, file: Path) -> list[Labelling]:
        if file not in self._collections:
            self._collections[file] = label_files.read_all(file, self.options)
        return self._collections[file]

    def _from_named_file(self, file: Path, name: str) -> Labelling | None:
        found = self._collection(file)
        observations = {one.keys.get("observation") for one in found}
        named = label_files.matching(found, "observation", name)
        if len(observations) == 1 and file in self.used and not named:
            raise DataError(f"{file} labels one recording, not several. Give --labels a folder.")
        self.used.add(file)
        return label_files.choose(found, file, self.options, name)

    def _from_collections(self, folder: Path, name: str) -> Labelling | None:
        """Look in the files that name no signal: a project's export holds many recordings."""
        for file in self.index.collections(folder):
            try:
                named = label_files.matching(self._collection(file), "observation", name)
            except DataError:
                self._collections[file] = []
                continue
            if named:
                self.used.add(file)
                return label_files.choose(named, file, self.options, name)
        return None


def signal_grid(signal: Signal, path: Path | None) -> FrameGrid:
    """The frames of a signal, for labels to go on."""
    recording = signal.recording
    name = str(path or recording.name)
    counter = signal.first_frame, signal.frame_step
    return FrameGrid(name, recording.clock, len(recording), signal.frames, signal.ticks, *counter)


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
