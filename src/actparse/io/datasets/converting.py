"""Labels and signals from one format to another, and the average of two labellings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from actparse.data.clock import Clock
from actparse.data.segments import BACKGROUND
from actparse.errors import DataError, UsageError
from actparse.io.datasets import mstcn
from actparse.io.datasets.folders import (
    FolderIndex,
    find_signals,
    is_folder,
    recording_name,
)
from actparse.io.datasets.labellings import read_labellings
from actparse.io.datasets.recordings import Reader, signal_grid
from actparse.io.datasets.writing import SIGNAL_SUFFIXES, write_recording
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.labels.placing import overlaps, own_grid, place, refuse, resolve_overlaps
from actparse.io.labels.writing import (
    LABEL_FORMATS,
    format_labels,
    format_of,
)
from actparse.io.options import ReadOptions, notice
from actparse.io.outputs import FileSet, check_output, open_output, write_text
from actparse.io.provenance import unchanged_kind


def convert(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    format: str | None = None,
    average_with: str | PathLike[str] | None = None,
    signal: str | PathLike[str] | None = None,
    force: bool = False,
    **options: Any,
) -> list[Path]:
    """Write the labels of a file or folder, or one signal, in another format. Returns the files.

    A signal supplies what the format needs and the labels lack, such as frames for seconds. It
    is found beside the labels, or given as `signal`.
    """
    origin, target, reader = Path(source), Path(output), Reader(ReadOptions.of(options))
    inputs = [Path(path) for path in (source, average_with, signal) if path]
    is_signal = origin.exists() and not is_folder(origin) and FolderIndex().role(origin) == "signal"
    if is_signal and not (format or average_with) and target.suffix.lower() in SIGNAL_SUFFIXES:
        return _convert_signal(reader, origin, target, inputs, force)
    labellings = read_labellings(origin, **options)
    inputs += [Path(one.source) for one in labellings.values()]
    if average_with is not None:
        seconds = read_labellings(average_with, **options)
        inputs += [Path(one.source) for one in seconds.values()]
        labellings = _averaged(labellings, seconds, reader.options)
    to_folder = is_folder(origin) or len(labellings) > 1 or target.is_dir()
    format = format or ("native" if to_folder else format_of(target))
    if format not in LABEL_FORMATS:
        raise UsageError(f"--format must be one of {', '.join(LABEL_FORMATS)}, not {format!r}.")
    signals = _signals(origin, labellings, signal, reader)
    folder = target / mstcn.TRUTH if format == "mstcn" else target
    texts, arrays = {}, {}
    for name, labelling in labellings.items():
        file = folder / (_file_name(name) + LABEL_FORMATS[format]) if to_folder else target
        if file in texts:
            raise DataError(f"Two recordings would both be written to {file}. Rename one.")
        texts[file] = format_labels(_prepared(labelling, format, signals.get(name), reader), format)
        if format == "mstcn" and to_folder and name in signals:
            arrays[target / mstcn.FEATURES / f"{file.stem}.npy"] = signals[name]
    if format == "mstcn" and to_folder:
        classes = sorted({label for text in texts.values() for label in text.split("\n")} - {""})
        texts[target / mstcn.MAPPING] = "".join(f"{n} {name}\n" for n, name in enumerate(classes))
    # Not every file beside the source is an input: an earlier run's output may be among them.
    protected = FileSet([*inputs, *signals.values()])
    if to_folder:
        _leave_out_converted(texts, labellings.values())
    for file, text in texts.items():
        check_output(file, "labels", inputs=protected, force=force, text=text)
    for file in arrays:
        check_output(file, "signal", inputs=protected, force=force)
    for file, text in texts.items():
        write_text(file, text, "labels", force=force)
    for file, path in arrays.items():
        values = reader.signal(path).recording.values
        with open_output(file, "signal", force=force) as stream:
            np.save(stream, np.ascontiguousarray(values.T, dtype=np.float32))
    return [*texts, *arrays]


def average(first: Labelling, second: Labelling) -> Labelling:
    """The mean start and end of each step, for two labellings that agree on the steps' order."""
    if first.unit != second.unit:
        first, second = (_in_seconds(one, ReadOptions()) for one in (first, second))
    if first.unit != second.unit:
        raise DataError(
            f"{first.source} is in {first.unit} and {second.source} in {second.unit}. Give --rate."
        )
    steps = ([i for i in one.intervals if i.label != BACKGROUND] for one in (first, second))
    means = []
    for number, (one, other) in enumerate(zip_longest(*steps), start=1):
        if one is None or other is None or one.label != other.label:
            shown = [f"{i.label!r} ({i.place})" if i else "absent" for i in (one, other)]
            raise DataError(
                f"Step {number} is {shown[0]} in {first.source}, but {shown[1]} in "
                f"{second.source}. Only the same steps in the same order can be averaged."
            )
        sums = one.start + other.start, one.end + other.end
        start, end = (total // 2 if first.unit == "frames" else total / 2 for total in sums)
        means.append(Interval(one.label, start, end, one.place))
    if first.length and first.length == second.length and first.unit == "frames":
        last = means[-1].end if means else 0
        means += [Interval(BACKGROUND, last, first.length)] * (last < first.length)
    return Labelling(first.source, first.kind, means, first.unit, first.clock or second.clock)


def _convert_signal(
    reader: Reader, source: Path, target: Path, inputs: list[Path], force: bool
) -> list[Path]:
    recording = reader.recording(source)
    protected = FileSet([*inputs, *reader.used, *FolderIndex().labels_beside(source)])
    files = [target, target.with_suffix(".labels.csv")]
    # A copy beside the original shares its label file.
    if recording.labels is None or files[1] in protected:
        recording, files = replace(recording, labels=None), files[:1]
    for file, kind in zip(files, ("signal", "labels"), strict=False):
        check_output(file, kind, inputs=protected, force=True)
    write_recording(target, recording, force=force)
    return files


def _leave_out_converted(texts: dict[Path, str], labellings: Iterable[Labelling]) -> None:
    """In a folder that was converted in place, the outputs have become the labels that count."""
    sources = FileSet(one.source for one in labellings)
    done = [file for file in texts if file in sources and unchanged_kind(file) == "labels"]
    for file in done:
        if file.read_bytes() == texts[file].encode():
            del texts[file]
            notice("%s is converted already. To convert its source again, delete it first.", file)


def _averaged(
    firsts: Mapping[str, Labelling], seconds: Mapping[str, Labelling], options: ReadOptions
) -> dict[str, Labelling]:
    if len(firsts) == len(seconds) == 1:
        seconds = dict(zip(firsts, seconds.values(), strict=True))
    for name in sorted(firsts.keys() ^ seconds.keys()):
        raise DataError(f"Only one of the two sets of labels has the recording {name!r}.")
    means = {}
    for name, first in firsts.items():
        pair = [first, seconds[name]]
        if first.unit != seconds[name].unit:
            pair = [_in_seconds(one, options) for one in pair]
        means[name] = average(*pair)
    return means


def _signals(
    origin: Path, labellings: Mapping[str, Labelling], given: Any, reader: Reader
) -> dict[str, Path]:
    """Each recording's signal file, where there is one."""
    if given is not None:
        files = find_signals(given)
        if len(files) == len(labellings) == 1:
            return dict(zip(labellings, files, strict=True))
    elif is_folder(origin):
        files = reader.index.contents(origin).signals
    else:
        files = [file for file in [reader.index.signal_beside(origin)] if file]
    return {recording_name(file): file for file in files if reader.index.role(file) == "signal"}


def _prepared(labelling: Labelling, format: str, signal: Path | None, reader: Reader) -> Labelling:
    """`labelling` with the seconds or frames that `format` needs, and no overlap it cannot hold."""
    options = reader.options
    needs_seconds = format in ("elan", "audacity") and labelling.unit == "frames"
    if signal and (format == "mstcn" or needs_seconds or labelling.unit == "stamps"):
        frames = signal_grid(reader.signal(signal), signal)
    elif format == "mstcn":
        if not (labelling.unit == "frames" or labelling.clock or options.rate):
            raise DataError(f"{labelling.source} is in seconds. Give --rate or --signal.")
        frames = own_grid([labelling], options)
    else:
        return _without_signal(labelling, format, options)
    segments = place(labelling, frames, options).checked()
    kept = [Interval(*s) for s in segments if format == "mstcn" or s.label != BACKGROUND]
    clock = frames.clock if frames.clock.rate else None
    return Labelling(labelling.source, labelling.kind, kept, "frames", clock)


def _without_signal(labelling: Labelling, format: str, options: ReadOptions) -> Labelling:
    if labelling.unit != "frames" or format in ("elan", "audacity") or options.label_offset:
        labelling = _in_seconds(labelling, options)
    shift = options.label_offset or 0
    intervals = [i._replace(start=i.start + shift, end=i.end + shift) for i in labelling.intervals]
    if options.overlap:
        intervals = resolve_overlaps(intervals, options.overlap)
    elif found := overlaps(labelling, intervals, tolerance=1e-6):
        if format == "elan":
            refuse(found)
        notice("Overlaps, which are kept: %d. The first: %s", len(found), found[0])
    return replace(labelling, intervals=intervals)


def _in_seconds(labelling: Labelling, options: ReadOptions) -> Labelling:
    """Unchanged if it counts frames and no rate is known."""
    rate = options.label_rate or (labelling.clock.rate if labelling.clock else options.rate)
    if labelling.unit == "seconds" or (labelling.unit == "frames" and not rate):
        return labelling
    scale = Clock(rate if labelling.unit == "frames" else labelling.ticks(options.time_unit))
    intervals = [
        one._replace(start=scale.seconds(one.start), end=scale.seconds(one.end))
        for one in labelling.intervals
    ]
    return replace(labelling, intervals=intervals, unit="seconds")


def _file_name(name: str) -> str:
    """A recording's name may come from inside a file, and must not lead out of the folder."""
    safe = "".join("_" if c in '/\\:*?"<>|' or not c.isprintable() else c for c in name)
    return safe.lstrip(".") or "recording"
