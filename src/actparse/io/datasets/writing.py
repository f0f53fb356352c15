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
from actparse.io.atomic import atomic_write, write_text
from actparse.io.labels.writing import csv_text, format_labels

SIGNAL_SUFFIXES = (".csv", ".npz", ".parquet")


def write_recording(path: str | PathLike[str], recording: Recording) -> None:
    """Write a signal as `.csv`, `.npz` or `.parquet`, and its labels as NAME.labels.csv."""
    file, suffix = Path(path), Path(path).suffix.lower()
    if suffix not in SIGNAL_SUFFIXES:
        raise UsageError(f"The format of {file} is unclear. End it in .csv, .npz or .parquet.")
    clock = recording.origin + np.arange(len(recording)) / (recording.rate or 1)
    stamps = {"time": clock.round(9)} if recording.rate else {"frame": np.arange(len(recording))}
    with atomic_write(file) as output:
        if suffix == ".npz":
            arrays: dict[str, Any] = {"values": recording.values, "channels": recording.channels}
            np.savez_compressed(output, **arrays, **stamps)
        else:
            _write_table(output, suffix, stamps, recording)
    if recording.labels is not None:
        steps = [segment for segment in recording.labels if segment.label != BACKGROUND]
        write_text(file.with_suffix(".labels.csv"), format_labels(steps))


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
