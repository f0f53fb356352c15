"""Choosing the reader for a label file."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from actparse.errors import DataError
from actparse.io import limits, roles
from actparse.io.labels.formats import boris, elan, frame_tables, json_files, per_frame, tables
from actparse.io.labels.formats.layout import find_layout
from actparse.io.labels.labelling import Labelling
from actparse.io.options import ReadOptions
from actparse.io.signals.formats import files
from actparse.io.signals.table import Table
from actparse.io.text import Sheet
from actparse.io.workbooks import WORKBOOK_SUFFIXES


def read_label_file(
    path: Path, options: ReadOptions, recordings: Container[str] = ()
) -> list[Labelling]:
    """A labelling for each recording, subject and tier in a file.

    `recordings` holds the `recording_key` of those that a table may be about. A column that
    names them says whose each row is, whatever its header.
    """
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return [per_frame.read_array(path)]
    if suffix in files.BINARY_SUFFIXES:
        return frame_tables.read_rows(files.read_table(path, ReadOptions()), options, recordings)
    may_be_signal = suffix in (".csv", ".tsv", *WORKBOOK_SUFFIXES)
    limits.check_file(path, limits.SIGNAL_BYTES if may_be_signal else limits.LABEL_BYTES)
    if suffix == ".eaf":
        return elan.read_elan(path)
    if suffix == ".json":
        return json_files.read_json(path, recordings)
    if suffix == ".boris":
        return boris.read_project(path)
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook(path, options, recordings)
    if per_frame.is_prediction(path):
        return [per_frame.to_labelling(path, per_frame.read_list(path))]
    return _read_sheet(Sheet.open(path), options, recordings)


def has_label_column(path: Path) -> bool:
    """Whether a signal file holds labels too."""
    if files.is_sheet(path) and path.is_file():
        return _names_labels(Sheet.open(path))
    is_table = path.suffix.lower() in (".parquet", ".pq", ".npz")
    return is_table and any(map(roles.is_label, files.read_table(path, ReadOptions()).names))


def _read_sheet(sheet: Sheet, options: ReadOptions, recordings: Container[str]) -> list[Labelling]:
    if layout := find_layout(sheet):
        limits.check_file(sheet.path, limits.LABEL_BYTES)
        return tables.read_segments(sheet, layout, options.tier, recordings)
    if not per_frame.is_plain_list(sheet):
        if _names_labels(sheet) or frame_tables.is_binary(sheet):
            return frame_tables.read_rows(_as_table(sheet, options.tier), options, recordings)
        if any(len(row.cells) > 1 for row in sheet.head) or roles.is_time(sheet.head[0].cells[0]):
            raise DataError(
                f"{sheet.path} is not a label file. It needs the columns start, end and label "
                "(in seconds), or start_frame, end_frame and label; or a row for each moment, "
                "with a column label or a column of 0 and 1 for each action."
            )
    return [per_frame.to_labelling(sheet.path, per_frame.read_list(sheet))]


def _as_table(sheet: Sheet, tier: str | None) -> Table:
    table = files.read_sheet(sheet, ReadOptions(tier=tier))
    # With no number in it, a first row is taken for the header.
    lost = any(map(roles.is_label, sheet.head[0].cells)) and len(sheet.head) > 1
    if lost and not (any(map(roles.is_label, table.names)) or frame_tables.is_binary(sheet)):
        raise DataError(f"{sheet.path}, line {sheet.head[1].line} has no valid time. Correct it.")
    return table


def _read_workbook(path: Path, options: ReadOptions, recordings: Container[str]) -> list[Labelling]:
    """Every sheet that holds labels. Where there are several, each is a recording."""
    sheets = open_sheets(path)
    chosen = [sheet for sheet in sheets if find_layout(sheet)]
    chosen = chosen or [s for s in sheets if _names_labels(s) or frame_tables.is_binary(s)]
    if len(chosen) < 2:
        return _read_sheet((chosen or sheets)[0], options, recordings)
    found = []
    for sheet in chosen:
        name = sheet.worksheet.name if sheet.worksheet else ""
        for one in _read_sheet(sheet, options, recordings):
            # A sheet whose rows name their recordings is one more way to tell labels apart.
            key = "tier" if "observation" in one.keys else "observation"
            value = "/".join(filter(None, [name, one.keys.get(key)]))
            problems = [f"Sheet {name!r} of {problem}" for problem in one.problems]
            found.append(replace(one, keys={**one.keys, key: value}, problems=problems))
    return found


def open_sheets(path: Path) -> list[Sheet]:
    """Every sheet of a workbook that is visible and not empty."""
    sheets = [first := Sheet.open(path)]
    for name in first.worksheet.others if first.worksheet else ():
        # The workbook has been read once, so this can only be a sheet with nothing in it.
        with suppress(DataError):
            sheets.append(Sheet.open(path, name=name))
    return sheets


def _names_labels(sheet: Sheet) -> bool:
    return any(roles.is_label(cell) for row in sheet.head[:20] for cell in row.cells)
