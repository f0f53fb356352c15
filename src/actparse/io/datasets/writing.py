"""A recording to files: its signal, and its labels beside it."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.errors import UsageError
from actparse.io import cells
from actparse.io.labels.writing import csv_text, format_labels
from actparse.io.outputs import check_output, open_output, write_text

SIGNAL_SUFFIXES = (".csv", ".npz", ".parquet")


def write_recording(
    path: str | PathLike[str], recording: Recording, *, force: bool = False
) -> None:
    """Write a recording's signal, and its labels beside it as `NAME.labels.csv`.

    Parameters
    ----------
    path : path
        The signal's file, ending in `.csv`, `.npz` or `.parquet`.
    recording : Recording
        Without labels, its `known` goes into NAME.spans.csv, NAME.marks.csv and NAME.steps.txt.
    force : bool
        Replace any files. Without it, only those that are still as actparse wrote them.

    Raises
    ------
    UsageError
        If the suffix is none of those.
    OutputError
        If one of the files may not be replaced. Then none is.
    """
    file, suffix = Path(path), Path(path).suffix.lower()
    if suffix not in SIGNAL_SUFFIXES:
        raise UsageError(f"The format of {file} is unclear. End it in .csv, .npz or .parquet.")
    clock = recording.origin + np.arange(len(recording)) / (recording.rate or 1)
    stamps = {"time": clock.round(9)} if recording.rate else {"frame": np.arange(len(recording))}
    texts = {file.with_suffix(ending): text for ending, text in label_texts(recording).items()}
    for label_file, text in texts.items():
        check_output(label_file, "labels", force=force, text=text)
    with open_output(file, "signal", force=force) as output:
        if suffix == ".npz":
            arrays: dict[str, Any] = {"values": recording.values, "channels": recording.channels}
            np.savez_compressed(output, **arrays, **stamps)
        else:
            _write_table(output, suffix, stamps, recording)
    for label_file, text in texts.items():
        write_text(label_file, text, "labels", force=force)


def label_texts(recording: Recording) -> dict[str, str]:
    """The files that belong beside a recording's signal, by the endings of their names."""
    if recording.labels is not None:
        steps = [step for step in recording.labels if step.label != BACKGROUND]
        return {".labels.csv": format_labels(steps)}
    texts, known = {}, recording.known or Known()
    if known.spans:
        texts[".spans.csv"] = format_labels(known.spans)
    if known.marks:
        rows = [(str(frame), cells.guarded(label)) for label, frame in known.marks]
        texts[".marks.csv"] = csv_text([("frame", "label"), *rows])
    if known.steps is not None:
        # In quotation marks, no name passes for a header or a bullet.
        names = (cells.guarded(step).replace('"', '""') for step in known.steps or [BACKGROUND])
        texts[".steps.txt"] = "".join(f'"{name}"\n' for name in names)
    return texts


def _write_table(output: Any, suffix: str, stamps: dict[str, Any], recording: Recording) -> None:
    import pyarrow as pa
    from pyarrow import csv as arrow
    from pyarrow import parquet

    names = [*stamps, *recording.channels]
    columns = [*stamps.values(), *np.ascontiguousarray(recording.values.T)]
    table = pa.table([pa.array(column, mask=np.isnan(column)) for column in columns], names=names)
    if suffix == ".parquet":
        parquet.write_table(table, output)
    else:
        output.write(csv_text([[cells.guarded(name) for name in names]]).encode())
        arrow.write_csv(table, output, arrow.WriteOptions(include_header=False))
