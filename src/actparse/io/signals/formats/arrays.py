"""Signals that are already numbers: NumPy files and arrays, Parquet, and data frames."""

from __future__ import annotations

import math
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from actparse.errors import DataError, LimitError
from actparse.io import limits, roles
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import ReadOptions
from actparse.io.signals.table import Column, Table, Words, from_arrow
from actparse.io.text import as_data_errors

_RATE_KEYS = ("rate", "fps", "fs", "hz", "frame_rate", "sample_rate", "sampling_rate")
_NAME_KEYS = ("channels", "columns", "names", "channel_names", "classes")


def read_numpy(path: Path, options: ReadOptions) -> Table:
    """A `.npy` array, or the arrays of a `.npz` file."""
    limits.check_file(path, limits.SIGNAL_BYTES)
    transpose = options.transpose
    with as_data_errors(path, "NumPy data"):
        if path.suffix.lower() == ".npy":
            return from_arrays(str(path), {"": read_array(path)}, transpose=transpose)
        with zipfile.ZipFile(path) as archive:
            _check_unpacked(path, sum(entry.file_size for entry in archive.infolist()))
            arrays = {}
            for name in archive.namelist():
                with archive.open(name) as file:
                    arrays[name.removesuffix(".npy")] = _read_array(file, path)
        return from_arrays(str(path), arrays, transpose=transpose)


def read_array(path: Path) -> np.ndarray:
    """The array in a `.npy` file."""
    with as_data_errors(path, "NumPy data"), path.open("rb") as file:
        return _read_array(file, path)


def from_arrays(source: str, given: Mapping[str, Any], *, transpose: bool = False) -> Table:
    """Arrays with time on axis 0. One named `rate` or `channels` describes the others."""
    arrays = {str(key): np.asarray(array) for key, array in given.items()}
    rate = _take(arrays, _RATE_KEYS)
    stated = _take(arrays, _NAME_KEYS)
    arrays = {key: a.T if transpose else a for key, a in arrays.items() if a.ndim}
    if not arrays:
        raise DataError(f"{source} holds no array; expected one of shape (frames, channels).")
    if len({len(array) for array in arrays.values()}) > 1:
        shapes = listed(f"{key} {array.shape}" for key, array in arrays.items())
        raise DataError(f"{source} has arrays of different lengths: {shapes}. Time is axis 0.")
    data = [key for key in arrays if not _describes_rows(key)]
    names: list[str] = []
    columns: list[Column] = []
    for key, array in arrays.items():
        limits.check_table(source, len(array), math.prod(array.shape[1:]))
        own = _channel_names(key, array, alone=data == [key])
        if stated is not None and data == [key]:
            own = [tidy(name) for name in Words.of(stated.ravel().tolist()).texts()]
        parts = _columns(array, source)
        if len(own) != len(parts):
            raise DataError(f"{source} has {len(own)} channel names for {len(parts)} columns.")
        names += own
        columns += parts
    return Table(source, "NumPy", names, columns, None if rate is None else float(rate.item()))


def read_parquet(path: Path) -> Table:
    """A Parquet file. A column of equally long lists becomes several channels."""
    limits.check_file(path, limits.SIGNAL_BYTES)
    import pyarrow as pa
    from pyarrow import parquet

    with as_data_errors(path, "Parquet"), pa.OSFile(bytes(path)) as file:
        reader = parquet.ParquetFile(file)
        stated = reader.metadata
        limits.check_table(path, stated.num_rows, stated.num_columns)
        groups = [stated.row_group(index) for index in range(stated.num_row_groups)]
        counts = (g.column(index).num_values for g in groups for index in range(g.num_columns))
        _check_unpacked(path, max(sum(g.total_byte_size for g in groups), 8 * sum(counts)))
        table = reader.read().flatten()
        names: list[str] = []
        columns: list[Column] = []
        for name, column in zip(table.column_names, table.columns, strict=True):
            if hasattr(column.type, "value_field") and pa.types.is_primitive(
                column.type.value_type
            ):
                parts = _columns(np.stack(column.to_numpy()), str(path))
                names += [f"{tidy(name)}_{index}" for index in range(len(parts))]
                columns += parts
            else:
                names.append(tidy(name))
                columns.append(from_arrow(column))
    return Table(str(path), "Parquet", names, columns)


def from_frame(source: str, frame: Any) -> Table:
    """A pandas frame. An index of dates or durations, or one named as time, is the clock."""
    import pandas as pd

    names = ["_".join(map(str, n)) if isinstance(n, tuple) else str(n) for n in frame.columns]
    series = [frame.iloc[:, index] for index in range(len(names))]
    index = frame.index
    title = str(index.name or "")
    if isinstance(index, (pd.DatetimeIndex, pd.TimedeltaIndex)):
        names, series = [*names, "time"], [*series, index.to_series()]
    elif index.nlevels > 1:
        levels = [level for level, name in enumerate(index.names) if name]
        names += [str(index.names[level]) for level in levels]
        series += [index.get_level_values(level).to_series() for level in levels]
    elif roles.may_be_time(title) or roles.is_frame(title) or roles.identity_kind(title):
        names, series = [*names, title], [*series, index.to_series()]
    table = Table(source, "data frame", [tidy(n) for n in names], [_series(s) for s in series])
    return replace(table, rate=frame.attrs.get("rate"))


def _series(series: Any) -> Column:
    import pandas as pd

    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_convert(None)
    if series.dtype.kind in "mM":
        return np.asarray(series.to_numpy())
    if series.dtype.kind in "biuf":
        return np.asarray(series.to_numpy(dtype=float, na_value=np.nan))
    return Words.of(series.astype(object).where(series.notna(), None))


def _read_array(file: IO[bytes], path: Path) -> np.ndarray:
    formats = np.lib.format
    version = formats.read_magic(file)
    header = formats.read_array_header_1_0 if version == (1, 0) else formats.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise DataError(f"{path} holds pickled objects, which could run code. Save plain arrays.")
    _check_unpacked(path, math.prod(shape) * max(dtype.itemsize, 8))
    file.seek(0)
    return formats.read_array(file, allow_pickle=False)


def _check_unpacked(path: Path, size: int) -> None:
    if size > 8 * limits.VALUES:
        raise LimitError(
            f"{path} unpacks to {size:,} bytes; the limit is {8 * limits.VALUES:,}. Split it."
        )


def _describes_rows(key: str) -> bool:
    return bool(key) and (roles.is_time(key) or roles.is_label(key) or roles.is_index(key))


def _take(arrays: dict[str, np.ndarray], keys: tuple[str, ...]) -> np.ndarray | None:
    found = [arrays.pop(key) for key in list(arrays) if name_key(key) in keys]
    return found[0] if found else None


def _channel_names(key: str, array: np.ndarray, *, alone: bool) -> list[str]:
    if array.dtype.names:
        return list(array.dtype.names)
    count = math.prod(array.shape[1:])
    if count == 1 and array.dtype.kind in "US" and alone:
        return ["label"]
    if count == 1 and (key and not key.startswith("arr_")):
        return [key]
    prefix = "" if alone else f"{key}_"
    if array.ndim == 3 and array.shape[2] in (2, 3):
        axes = "xyz"[: array.shape[2]]
        return [f"{prefix}point{point}_{axis}" for point in range(array.shape[1]) for axis in axes]
    return [f"{prefix}{index}" for index in range(count)]


def _columns(array: np.ndarray, source: str) -> list[Column]:
    if array.dtype.names:
        return [part for name in array.dtype.names for part in _columns(array[name], source)]
    if array.dtype.kind in "cV":
        raise DataError(f"{source} holds values of type {array.dtype}; expected real numbers.")
    parts = array.reshape(len(array), math.prod(array.shape[1:])).T
    return [Words.of(part.tolist()) if array.dtype.kind in "USO" else part for part in parts]
