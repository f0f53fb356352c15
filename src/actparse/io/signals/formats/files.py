"""Choosing the reader for a signal file."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from actparse.errors import DataError
from actparse.io import cells
from actparse.io.names import listed
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.formats import arrays, c3d, delimited, hdf5, json_lines, ros, vicon
from actparse.io.signals.table import Table
from actparse.io.text import Sheet, filled

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".trc", ".mot", ".sto", "")
# Formats that are told by their suffix alone, and hold no label file.
BINARY_SUFFIXES = (
    *(".parquet", ".pq", ".npy", ".npz", ".c3d", ".bag", ".mcap", ".db3"),
    *hdf5.SUFFIXES,
    *json_lines.SUFFIXES,
)
_LONGEST_COVER = 50
_OTHER_FILES = {
    "a video. Make a recording of it with `actparse features`": (".mp4", ".avi", ".mov", ".mkv"),
    "in a format that actparse does not read. Export it as CSV or .npz": (".mat", ".pkl"),
    "a SLEAP project. Export its analysis file, as HDF5 or CSV": (".slp",),
    "compressed. Unpack it": (".gz", ".zip", ".xz"),
    "a model, where a recording was expected": (".actparse",),
    "a label file, where a signal was expected": (".eaf", ".json"),
}


def is_bag_folder(path: Path) -> bool:
    """Whether `path` is a ROS 2 bag, which is a folder."""
    return (path / "metadata.yaml").is_file() and any(
        file.suffix in (".db3", ".mcap", ".zstd") for file in path.iterdir()
    )


def is_sheet(path: Path) -> bool:
    """Whether a file is read as delimited text or as a worksheet, as any unknown kind is."""
    suffix = path.suffix.lower()
    is_other = any(suffix in suffixes for suffixes in _OTHER_FILES.values())
    return not (suffix in BINARY_SUFFIXES or is_other or path.is_dir())


def open_sheet(path: Path, options: ReadOptions) -> Sheet:
    """The beginning of a text file, or of the worksheet that `--block` names."""
    sheet = Sheet.open(path, name=options.block)
    if _has_only_remarks(sheet):
        raise DataError(f"{path} has no rows of data.")
    if not (sheet.worksheet and sheet.worksheet.others):
        return sheet
    names = [sheet.worksheet.name, *sheet.worksheet.others]
    if not _has_data(sheet):
        # The first sheet is a cover, or someone's notes.
        for name in names[1:]:
            with suppress(DataError):
                if _has_data(later := Sheet.open(path, name=name)):
                    sheet = later
                    break
    assert sheet.worksheet
    chosen = sheet.worksheet.name
    others = listed(name for name in names if name != chosen)
    notice("%s: the sheet %r is read. --block chooses another: %s.", path, chosen, others)
    return sheet


def _has_only_remarks(sheet: Sheet) -> bool:
    """Whether remarks are followed by nothing but the columns' names."""
    *above, last = sheet.head
    if not (above and all(row.cells[0].startswith(("//", "#")) for row in above)):
        return False
    return not any(
        cells.is_value(word) for cell in last.cells for word in re.split("[\t,; ]", cell)
    )


def _has_data(sheet: Sheet) -> bool:
    """Whether a worksheet's first rows are mostly values, or are at least many."""
    valued = sum(2 * sum(map(cells.is_value, row.cells)) > filled(row.cells) for row in sheet.head)
    return 2 * valued > len(sheet.head) > 2 or len(sheet.head) > _LONGEST_COVER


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
    if suffix in hdf5.SUFFIXES:
        return hdf5.read_hdf5(path, options)
    if suffix in json_lines.SUFFIXES:
        return json_lines.read_json_lines(path)
    for what, suffixes in _OTHER_FILES.items():
        if suffix in suffixes and path.is_file():
            raise DataError(f"{path} is {what}.")
    return read_sheet(open_sheet(path, options), options)


def read_sheet(sheet: Sheet, options: ReadOptions) -> Table:
    """The columns of delimited text or of a worksheet."""
    if vicon.is_nexus(sheet):
        return vicon.read_nexus(sheet, options.block)
    return delimited.read_delimited(sheet, options.tier)
