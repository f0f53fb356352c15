"""A recording to files: its signal, and its labels beside it."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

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
        If it has no labels, only the signal is written.
    force : bool
        Replace any files. Without it, only those that are still as actparse wrote them.

    Raises
    ------
    UsageError
        If the suffix is none of those.
    OutputError
        If either file may not be replaced. Then neither is.
    """
    file, suffix = Path(path), Path(path).suffix.lower()
    if suffix not in SIGNAL_SUFFIXES:
        raise UsageError(f"The format of {file} is unclear. End it in .csv, .npz or .parquet.")
    clock = recording.origin + np.arange(len(recording)) / (recording.rate or 1)
    stamps = {"time": clock.round(9)} if recording.rate else {"frame": np.arange(len(recording))}
    label_file, labels = file.with_suffix(".labels.csv"), None
    if recording.labels is not None:
        labels = format_labels([step for step in recording.labels if step.label != BACKGROUND])
        check_output(label_file, "labels", force=force, text=labels)
    with open_output(file, "signal", force=force) as output:
        if suffix == ".npz":
            arrays: dict[str, Any] = {"values": recording.values, "channels": recording.channels}
            np.savez_compressed(output, **arrays, **stamps)
        else:
            _write_table(output, suffix, stamps, recording)
    if labels is not None:
        write_text(label_file, labels, "labels", force=force)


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
