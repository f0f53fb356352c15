"""Labels that need no signal: for learning a grammar, and for scoring."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from actparse.data.segments import Segment
from actparse.errors import DataError
from actparse.io.datasets.folders import (
    FolderIndex,
    Paths,
    as_paths,
    in_split,
    is_folder,
    recording_name,
)
from actparse.io.datasets.recordings import Reader, signal_grid
from actparse.io.labels import reading as label_files
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.placing import FrameGrid, own_grid, place, refuse
from actparse.io.names import listed
from actparse.io.options import ReadOptions, mention_look_alikes, notice


def read_labels(path: str | PathLike[str], **options: Any) -> Labelling:
    """The labels in a file of any format, as it gives them: in seconds or frames, overlaps kept."""
    chosen, file = ReadOptions.of(options), Path(path)
    labelling = label_files.choose(label_files.read_all(file, chosen), file, chosen)
    refuse(labelling.problems)
    mention_look_alikes(_labels([labelling]))
    return labelling


def read_labellings(paths: Paths, **options: Any) -> dict[str, Labelling]:
    """The labels of every recording in these files, folders or MS-TCN data sets, by name."""
    found = _read_labellings(paths, ReadOptions.of(options))
    mention_look_alikes(_labels(found.values()))
    return found


def read_label_pairs(
    truth: Paths, predicted: Paths, **options: Any
) -> dict[str, tuple[list[Segment], list[Segment]]]:
    """Each recording's true and predicted segments, over the same frames.

    Those are the frames of the signal beside the truth if that is needed to align the two, else
    the frames that either file counts.
    """
    chosen = ReadOptions.of(options)
    truths, guesses = _read_labellings(truth, chosen), _read_labellings(predicted, chosen)
    mention_look_alikes(_labels([*truths.values(), *guesses.values()]))
    if len(truths) == len(guesses) == 1 and not any(map(is_folder, as_paths(truth))):
        guesses = dict(zip(truths, guesses.values(), strict=True))
    by_key = {name.casefold(): name for name in truths}
    if strangers := [name for name in guesses if name.casefold() not in by_key]:
        raise DataError(f"There is no truth for {listed(strangers)}, only for {listed(truths)}.")
    guesses = {by_key[name.casefold()]: guess for name, guess in guesses.items()}
    if unscored := [name for name in truths if name not in guesses]:
        notice(
            "%d recordings have no prediction and are not scored: %s.",
            len(unscored),
            listed(unscored),
        )
    pairs, reader = {}, Reader(chosen)
    plain = ReadOptions(rate=chosen.rate, overlap=chosen.overlap, crop=chosen.crop)
    for name, true in truths.items():
        if guess := guesses.get(name):
            frames = _grid_beside(true, guess, reader) or own_grid([true, guess], chosen)
            pairs[name] = (
                place(true, frames, chosen).checked(),
                place(guess, frames, plain).checked(),
            )
    return pairs


def label_paths(path: Path) -> list[Path]:
    """The files that hold a folder's labels: label files, and signals with a label column."""
    if not is_folder(path):
        return [path]
    index = FolderIndex()
    contents = index.contents(path)
    names = dict.fromkeys(recording_name(file) for file in contents.labels)
    files = [file for name in names for file in index.labels_in(path, name)]
    lone = [file for file in contents.signals if recording_name(file) not in names]
    files += [f for f in lone if index.role(f) == "either" or label_files.has_label_column(f)]
    if not files:
        raise DataError(f"{path} holds no label files, such as NAME.labels.csv.")
    return files


def by_recording(file: Path, options: ReadOptions) -> dict[str, Labelling]:
    """The labels in one file, which may be those of several recordings."""
    found = label_files.read_all(file, options)
    observations = defaultdict(list)
    for labelling in found:
        observations[labelling.keys.get("observation", "")].append(labelling)
    if len(observations) < 2 or options.observation:
        return {recording_name(file): label_files.choose(found, file, options)}
    return {name: label_files.choose(one, file, options) for name, one in observations.items()}


def _read_labellings(paths: Paths, options: ReadOptions) -> dict[str, Labelling]:
    found: dict[str, Labelling] = {}
    for path in as_paths(paths):
        for file in in_split(label_paths(path), path, options.split):
            for name, labelling in by_recording(file, options).items():
                if name in found:
                    raise DataError(
                        f"{found[name].source} and {file} both label {name!r}. Keep one of them."
                    )
                refuse(labelling.problems)
                found[name] = labelling
    return found


def _labels(labellings: Iterable[Labelling]) -> list[str]:
    return [interval.label for one in labellings for interval in one.intervals]


def _grid_beside(true: Labelling, guess: Labelling, reader: Reader) -> FrameGrid | None:
    """Label files omit the background at the end, and may omit the rate; a signal has both."""
    if true.length is not None and guess.unit == true.unit:
        return None
    signal = reader.index.signal_beside(Path(true.source))
    return None if signal is None else signal_grid(reader.signal(signal), signal)
