"""Labels and signals from one format to another."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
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
)
from actparse.io.datasets.labellings import read_labellings
from actparse.io.datasets.recordings import Reader, signal_grid
from actparse.io.datasets.writing import SIGNAL_SUFFIXES, label_texts, write_recording
from actparse.io.labels.averaging import average_by_name
from actparse.io.labels.grid import own_grid, require_rate
from actparse.io.labels.intervals import Interval, refuse
from actparse.io.labels.labelling import Labelling
from actparse.io.labels.naming import DATA_SUFFIXES, recording_name
from actparse.io.labels.overlaps import find_overlaps, resolve_overlaps
from actparse.io.labels.placing import place
from actparse.io.labels.units import in_seconds, shifted, with_frame_numbers
from actparse.io.labels.writing import (
    LABEL_FORMATS,
    format_labels,
    format_of,
)
from actparse.io.names import listed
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
    """Write the labels of a file or folder, or one signal, in another format.

    Parameters
    ----------
    source : path
        A label file, a folder of them, or a signal.
    output : path
        The file to write, or the folder if `source` labels several recordings.
    format : str, optional
        One of `LABEL_FORMATS`. By default the suffix of `output` decides, and a folder gets
        native files.
    average_with : path, optional
        A second set of labels. The mean of each start and end is written.
    signal : path, optional
        The signal, or the folder of signals, if not beside the labels. It supplies what the
        format needs and the labels lack, such as frames for seconds.
    force : bool
        Replace any files but the inputs.
    **options
        Reading options, such as `rate` and `tier`.

    Returns
    -------
    list of Path
        The files that were written.

    Raises
    ------
    DataError
        If the input cannot be read, or lacks a rate that the format needs.
    UsageError
        If the format is unclear, or several recordings would go to one file.
    OutputError
        If a file may not be replaced. Then none is written.
    """
    origin, target, reader = Path(source), Path(output), Reader(ReadOptions.of(options))
    inputs = [Path(path) for path in (source, average_with, signal) if path]
    is_signal = origin.exists() and not is_folder(origin) and reader.index.role(origin) == "signal"
    if is_signal and not (format or average_with) and target.suffix.lower() in SIGNAL_SUFFIXES:
        return _convert_signal(reader, origin, target, inputs, force)
    labellings = read_labellings(origin, **options)
    inputs += [Path(one.source) for one in labellings.values()]
    if average_with is not None:
        seconds = read_labellings(average_with, **options)
        inputs += [Path(one.source) for one in seconds.values()]
        labellings = average_by_name(labellings, seconds, reader.options)
    if len(labellings) > 1 and not is_folder(origin):
        labellings = _for_output(origin, labellings, target, signal)
    to_folder = is_folder(origin) or len(labellings) > 1 or target.is_dir()
    format = format or ("native" if to_folder else format_of(target))
    if format not in LABEL_FORMATS:
        raise UsageError(f"--format must be one of {', '.join(LABEL_FORMATS)}, not {format!r}.")
    signals = _signals(origin, labellings, signal, reader.index)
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


def _convert_signal(
    reader: Reader, source: Path, target: Path, inputs: list[Path], force: bool
) -> list[Path]:
    signal, labelling = reader.signal(source), reader.finder.labelling(source)
    recording = reader.labelled(signal, labelling, source)
    protected = FileSet([*inputs, *reader.finder.used, *FolderIndex().labels_beside(source)])
    beside = [target.with_suffix(ending) for ending in label_texts(recording)]
    # A copy beside the original shares its label files.
    shared = [file for file in beside if file in protected]
    renumbered = signal.first_frame or signal.frame_step > 1
    if shared and renumbered and (labelling is None or labelling.unit == "frames"):
        raise UsageError(
            f"{shared[0]} uses the frame numbers of {source}, which the copy would not have. "
            "Give the copy another name or folder, and it gets labels of its own."
        )
    if shared:
        recording, beside = replace(recording, labels=None, known=None), []
    check_output(target, "signal", inputs=protected, force=True)
    write_recording(target, recording, force=force)
    return [target, *beside]


def _for_output(
    source: Path, labellings: dict[str, Labelling], target: Path, signal: Any
) -> dict[str, Labelling]:
    """Those of one file's recordings that are meant: the given signal's, or all for a folder."""
    if signal and (name := recording_name(signal)) in labellings and not is_folder(Path(signal)):
        return {name: labellings[name]}
    if target.suffix.lower() in DATA_SUFFIXES - {""} and not target.is_dir():
        raise UsageError(
            f"{source} labels {len(labellings)} recordings: {listed(labellings)}. Write them to "
            "a folder, or choose one with --observation."
        )
    return labellings


def _leave_out_converted(texts: dict[Path, str], labellings: Iterable[Labelling]) -> None:
    """In a folder that was converted in place, the outputs have become the labels that count."""
    sources = FileSet(one.source for one in labellings)
    done = [file for file in texts if file in sources and unchanged_kind(file) == "labels"]
    for file in done:
        if file.read_bytes() == texts[file].encode():
            del texts[file]
            notice("%s is converted already. To convert its source again, delete it first.", file)


def _signals(
    origin: Path, labellings: Mapping[str, Labelling], given: Any, index: FolderIndex
) -> dict[str, Path]:
    """Each recording's signal file, where there is one."""
    if given is not None:
        files = find_signals(given)
        if len(files) == len(labellings) == 1:
            return dict(zip(labellings, files, strict=True))
    elif is_folder(origin):
        files = index.contents(origin).signals
    else:
        files = [file for name in labellings if (file := index.signal_named(origin.parent, name))]
    return {recording_name(file): file for file in files if index.role(file) == "signal"}


def _prepared(labelling: Labelling, format: str, signal: Path | None, reader: Reader) -> Labelling:
    """`labelling` with the seconds or frames that `format` needs, and no overlap it cannot hold."""
    options = reader.options
    needs_seconds = format in ("elan", "audacity") and labelling.unit == "frames"
    if signal and (format == "mstcn" or needs_seconds or labelling.unit == "stamps"):
        grid = signal_grid(reader.signal(signal), signal)
    elif format == "mstcn":
        if not (labelling.unit == "frames" or labelling.clock or options.rate):
            raise DataError(f"{labelling.source} is in seconds. Give --rate or --signal.")
        grid = own_grid([labelling], options)
    else:
        return _without_signal(labelling, format, options)
    segments = place(labelling, grid, options).checked()
    kept = [Interval(*s) for s in segments if format == "mstcn" or s.label != BACKGROUND]
    placed = Labelling(labelling.source, labelling.kind, kept, "frames")
    if grid.clock.rate:
        return replace(placed, clock=grid.clock)
    return placed if format == "mstcn" else shifted(placed, grid.first_frame)


def _without_signal(labelling: Labelling, format: str, options: ReadOptions) -> Labelling:
    require_rate(labelling, options)
    labelling = with_frame_numbers(labelling)
    if labelling.unit != "frames" or format in ("elan", "audacity") or options.label_offset:
        labelling = in_seconds(labelling, options)
    elif options.label_rate:
        labelling = replace(labelling, clock=Clock(options.label_rate))
    labelling = shifted(labelling, options.label_offset or 0)
    if options.overlap:
        return replace(labelling, intervals=resolve_overlaps(labelling.intervals, options.overlap))
    if found := find_overlaps(labelling, labelling.intervals, tolerance=1e-6):
        if format == "elan":
            refuse(found)
        notice("Overlaps, which are kept: %d. The first: %s", len(found), found[0])
    return labelling


def _file_name(name: str) -> str:
    """A recording's name may come from inside a file, and must not lead out of the folder."""
    safe = "".join("_" if c in '/\\:*?"<>|' or not c.isprintable() else c for c in name)
    return safe.lstrip(".") or "recording"
