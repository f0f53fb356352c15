"""Labels that need no signal: for learning a grammar, and for scoring."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from actparse.data.segments import Segment
from actparse.errors import DataError
from actparse.io.datasets.folders import FolderIndex, Paths, as_paths, in_split, is_folder
from actparse.io.datasets.label_files import RecordingsIn, read_labels_in
from actparse.io.datasets.recordings import Reader, signal_grid
from actparse.io.labels.grid import FrameGrid, own_grid
from actparse.io.labels.intervals import refuse
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import has_label_tag, mentioned_recording, recording_name
from actparse.io.labels.placing import place
from actparse.io.labels.reading import has_label_column
from actparse.io.labels.selection import RecordingIndex, choose
from actparse.io.names import listed
from actparse.io.options import ReadOptions, mention_look_alikes, notice


def read_labels(path: str | PathLike[str], **options: Any) -> Labelling:
    """Read a label file of any format as it stands: in seconds or frames, overlaps kept.

    Parameters
    ----------
    path : path
        The file.
    **options
        Reading options. `observation`, `subject` and `tier` choose among its labels.

    Returns
    -------
    Labelling

    Raises
    ------
    DataError
        If a part cannot be read, or the file has several sets of labels and none is chosen.
    """
    chosen, file = ReadOptions.of(options), Path(path)
    labelling = choose(read_labels_in(file, chosen), file, chosen)
    refuse(labelling.problems)
    mention_look_alikes(_labels([labelling]))
    return labelling


def read_labellings(paths: Paths, **options: Any) -> dict[str, Labelling]:
    """Read the labels of many recordings, with no need for their signals.

    Parameters
    ----------
    paths : path, or iterable of paths
        Label files, folders or MS-TCN data sets. A file may label several recordings.
    **options
        Reading options, such as `subject`, `tier` and `split`.

    Returns
    -------
    dict of str to Labelling
        By the name of the recording.

    Raises
    ------
    DataError
        If a file cannot be read, or two label the same recording.
    """
    found = _read_labellings(paths, ReadOptions.of(options))
    mention_look_alikes(_labels(found.values()))
    return found


def read_label_pairs(
    truth: Paths, predicted: Paths, **options: Any
) -> dict[str, tuple[list[Segment], list[Segment]]]:
    """Each recording's true and predicted segments, over the same frames.

    Those are the frames of the signal beside the truth if that is needed to align the two, else
    the frames that either file counts.

    Parameters
    ----------
    truth, predicted : path, or iterable of paths
        As for `read_labellings`. Recordings are paired by name; two single files, whatever theirs.
    **options
        Reading options. `label_rate` and `label_offset` apply to the truth alone.

    Returns
    -------
    dict of str to (list of Segment, list of Segment)
        The truth and the prediction of each recording that has both.

    Raises
    ------
    DataError
        If a prediction has no truth, or the two cannot be put on the same frames.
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
            frames = _grid_beside(name, true, guess, reader) or own_grid([true, guess], chosen)
            pairs[name] = (
                place(true, frames, chosen).checked(),
                place(guess, frames, plain).checked(),
            )
    return pairs


def label_paths(path: Path, index: FolderIndex) -> list[Path]:
    """The files that hold a folder's labels: label files, and signals with a label column."""
    if not is_folder(path):
        return [path]
    contents = index.contents(path)
    names = dict.fromkeys(recording_name(file) for file in contents.labels)
    files = [file for name in names for file in index.labels_in(path, name)]
    lone = [file for file in contents.signals if recording_name(file) not in names]
    files += [f for f in lone if index.role(f) == "either" or has_label_column(f)]
    if not files:
        raise DataError(f"{path} holds no label files, such as NAME.labels.csv.")
    return files


def by_recording(file: Path, options: ReadOptions, index: FolderIndex) -> dict[str, Labelling]:
    """The labels in one file, which may be those of several recordings."""
    own_name = recording_name(file)
    if index.signal_beside(file):
        found = RecordingIndex(read_labels_in(file, options))
        return {own_name: found.choose(file, options, own_name)}
    labellings = read_labels_in(file, options, RecordingsIn(index, file.parent))
    observations = defaultdict(list)
    for labelling in labellings:
        observations[labelling.keys.get("observation", "")].append(labelling)
    if len(observations) < 2 or options.observation:
        chosen = choose(labellings, file, options)
        is_named = has_label_tag(file) and not options.observation
        return {own_name if is_named else _signal_name(chosen, file, index) or own_name: chosen}
    chosen_for = {name: choose(group, file, options) for name, group in observations.items()}
    names = [
        _signal_name(one, file, index) or mentioned_recording(n) for n, one in chosen_for.items()
    ]
    distinct = len(set(names)) == len(names)
    return dict(zip(names, chosen_for.values(), strict=True)) if distinct else chosen_for


def _signal_name(labelling: Labelling, file: Path, index: FolderIndex) -> str | None:
    """The recording beside the file that a labelling names."""
    names = filter(None, [labelling.keys.get("observation"), *labelling.aliases])
    signals = (index.signal_named(file.parent, name) for name in names)
    return next((recording_name(signal) for signal in signals if signal), None)


def _read_labellings(paths: Paths, options: ReadOptions) -> dict[str, Labelling]:
    found: dict[str, Labelling] = {}
    index = FolderIndex()
    for path in as_paths(paths):
        for file in in_split(label_paths(path, index), path, options.split):
            for name, labelling in by_recording(file, options, index).items():
                if name in found:
                    raise DataError(
                        f"{found[name].source} and {file} both label {name!r}. Keep one of them."
                    )
                refuse(labelling.problems)
                found[name] = labelling
    return found


def _labels(labellings: Iterable[Labelling]) -> list[str]:
    return [interval.label for one in labellings for interval in one.intervals]


def _grid_beside(name: str, true: Labelling, guess: Labelling, reader: Reader) -> FrameGrid | None:
    """Label files omit the background at the end, and may omit the rate; a signal has both."""
    if true.length is not None and guess.unit == true.unit:
        return None
    source = Path(true.source)
    signal = reader.index.signal_named(source.parent, name)
    return (
        None if signal is None or signal == source else signal_grid(reader.signal(signal), signal)
    )
