"""Choosing the reader for a signal file."""

from __future__ import annotations

from pathlib import Path

from actparse.errors import DataError
from actparse.io import limits
from actparse.io.labels.formats import per_frame
from actparse.io.options import ReadOptions
from actparse.io.signals.formats import arrays, c3d, delimited, mocap, ros, vicon
from actparse.io.signals.table import Table
from actparse.io.text import Sheet

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", "")
BINARY_SUFFIXES = (".parquet", ".pq", ".npy", ".npz", ".c3d", ".bag", ".mcap", ".db3")
_OTHER_FILES = {
    "a spreadsheet. Save it as CSV": (".xlsx", ".xls", ".ods"),
    "a video. Make a recording of it with `actparse features`": (".mp4", ".avi", ".mov", ".mkv"),
    "in a format that actparse does not read. Export it as CSV or .npz": (".h5", ".mat", ".pkl"),
    "compressed. Unpack it": (".gz", ".zip", ".xz"),
    "a model, where a recording was expected": (".actparse",),
    "a label file, where a signal was expected": (".eaf", ".json"),
}


def is_bag_folder(path: Path) -> bool:
    """Whether `path` is a ROS 2 bag, which is a folder."""
    return (path / "metadata.yaml").is_file() and any(
        file.suffix in (".db3", ".mcap", ".zstd") for file in path.iterdir()
    )


def read_table(path: Path, options: ReadOptions) -> Table:
    """The columns of a signal file of any kind."""
    suffix = path.suffix.lower()
    if suffix in (".bag", ".mcap", ".db3") or is_bag_folder(path):
        return ros.read_bag(path, options)
    if suffix in (".npy", ".npz"):
        return arrays.read_numpy(path, options)
    if suffix in (".parquet", ".pq"):
        return arrays.read_parquet(path)
    if suffix == ".c3d":
        return c3d.read_c3d(path, options)
    for what, suffixes in _OTHER_FILES.items():
        if suffix in suffixes and path.is_file():
            raise DataError(f"{path} is {what}.")
    limits.check_file(path, limits.SIGNAL_BYTES)
    if per_frame.is_prediction(path):
        return delimited.read_label_list(path)
    sheet = Sheet.open(path)
    if vicon.is_nexus(sheet):
        return vicon.read_nexus(sheet, options.block)
    return mocap.read_export(sheet) or delimited.read_delimited(sheet, options)
