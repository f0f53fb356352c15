"""The HDF5 files of SLEAP and DeepLabCut.

Only arrays and plain text are read, through h5py. DeepLabCut writes with pandas and PyTables, whose
own readers unpickle attributes, and so would run whatever code a file brings.
"""

from __future__ import annotations

import json
import pickletools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from actparse.errors import DataError, LimitError
from actparse.extras import require
from actparse.io import limits
from actparse.io.names import listed, tidy
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.blocks import choose_block
from actparse.io.signals.identities import is_called, no_such_owner, owned_names, owner_prefix
from actparse.io.signals.table import Column, Table, Words
from actparse.io.text import as_data_errors

SUFFIXES = (".h5", ".hdf5")
# SLEAP's axes, in the order that its files have unless they say otherwise.
_SLEAP_AXES = ("track", "xy", "node", "frame")


def read_hdf5(path: Path, options: ReadOptions) -> Table:
    """The points in SLEAP's analysis file, or the columns of a data frame such as DeepLabCut's."""
    limits.check_file(path, limits.SIGNAL_BYTES)
    h5py = require("h5py", extra="hdf5")
    with as_data_errors(path, "HDF5"), h5py.File(path, "r") as file:
        if "tracks" in file and "node_names" in file:
            return _sleap(file, path, options)
        own = [key for key in file if isinstance(file.get(key, getlink=True), h5py.HardLink)]
        frames = {key.casefold(): key for key in own if "pandas_type" in file[key].attrs}
        if not frames:
            raise DataError(
                f"{path} is neither SLEAP's analysis file nor DeepLabCut's. It holds "
                f"{listed(file)}. Export it as CSV or .npz."
            )
        return _data_frame(file[frames[choose_block(list(frames), options.block, path)]], path)


def _array(group: Any, name: str, path: Path) -> np.ndarray:
    """A data set that lies in the file itself, and fits in memory."""
    is_own = type(group.get(name, getlink=True)).__name__ == "HardLink"
    if not is_own or group[name].external or group[name].is_virtual:
        raise DataError(f"{path} does not hold its data set {name!r}. Export it again.")
    data = group[name]
    if (size := data.size * max(data.dtype.itemsize, 8)) > 8 * limits.VALUES:
        raise LimitError(
            f"{path} unpacks to {size:,} bytes; the limit is {8 * limits.VALUES:,}. Split it."
        )
    return np.asarray(data[()])


def _texts(array: np.ndarray) -> list[str]:
    return [tidy(text) for text in Words.of(array.tolist()).texts()]


def _sleap(file: Any, path: Path, options: ReadOptions) -> Table:
    """The same channels as in SLEAP's CSV."""

    def by_track(name: str, *axes: str) -> np.ndarray | None:
        if name not in file:
            return None
        values, usual = _array(file, name, path), [axis for axis in _SLEAP_AXES if axis in axes]
        order = json.loads(file[name].attrs.get("dims", "null")) or usual
        return values.transpose([order.index(axis) for axis in axes])

    places = by_track("tracks", "track", "node", "xy", "frame")
    scores = by_track("point_scores", "track", "node", "frame")
    overall = by_track("instance_scores", "track", "frame")
    assert places is not None
    nodes = _texts(_array(file, "node_names", path))
    tracks = _texts(_array(file, "track_names", path)) if "track_names" in file else []
    tracks = tracks or [f"track_{index}" for index in range(len(places))]
    kept = _chosen_tracks(tracks, places, path, options)
    names: list[str] = []
    columns: list[Column] = []
    for track in kept:
        own = {} if overall is None else {"instance.score": overall[track]}
        for node, point in zip(nodes, range(places.shape[1]), strict=True):
            own |= {f"{node}.x": places[track, point, 0], f"{node}.y": places[track, point, 1]}
            own |= {} if scores is None else {f"{node}.score": scores[track, point]}
        prefix = owner_prefix(["track"], [tracks[track]])
        names += owned_names(prefix, list(own)) if len(kept) > 1 else own
        columns += own.values()
    return Table(str(path), "SLEAP", names, columns)


def _chosen_tracks(
    tracks: Sequence[str], places: np.ndarray, path: Path, options: ReadOptions
) -> list[int]:
    if wanted := options.subject:
        if named := [index for index, track in enumerate(tracks) if is_called(track, wanted)]:
            return named[:1]
        no_such_owner(f"{path} has no track {wanted!r}, only {listed(tracks)}", "subject", options)
    return [index for index in range(len(tracks)) if not np.isnan(places[index]).all()]


def _data_frame(group: Any, path: Path) -> Table:
    """pandas keeps the columns of one type together, in a `table` or in a fixed layout."""
    names: list[Any] = []
    columns: list[Column] = []
    if "table" in group:
        table, attributes = _array(group, "table", path), group["table"].attrs
        index, kind = table["index"], attributes["index_kind"]
        for field in (table.dtype.names or ())[1:]:
            names += _pickled_names(bytes(attributes[f"{field}_kind"]))
            columns += list(table[field].reshape(len(table), -1).T)
    else:
        if "axis1" not in group:
            raise DataError(f"{path} has no frame numbers. Export the analysed video, not labels.")
        index, kind = _array(group, "axis1", path), group["axis1"].attrs["kind"]
        for block in range(int(group.attrs["nblocks"])):
            names += _stored_names(group, f"block{block}_items", path)
            columns += list(_array(group, f"block{block}_values", path).T)
    if kind != b"integer" or any(np.asarray(one).dtype.kind not in "biuf" for one in columns):
        raise DataError(f"{path} holds more than numbers by frame number. Export it as CSV.")
    if len(names) != len(columns):
        raise ValueError(f"it has {len(names)} names for {len(columns)} columns")
    # The first level of DeepLabCut's columns is the network's name, which differs between runs.
    is_poses = all(len(name) > 2 for name in names)
    joined = ["_".join(tidy(str(part)) for part in name[is_poses:]) for name in names]
    kind = "DeepLabCut" if is_poses else "HDF5 data frame"
    return Table(str(path), kind, [*joined, "frame" if is_poses else "index"], [*columns, index])


def _stored_names(group: Any, key: str, path: Path) -> list[tuple[str, ...]]:
    if key in group:
        return [(name,) for name in _texts(_array(group, key, path))]
    levels = []
    for level in range(int(group.attrs[f"{key}_nlevels"])):
        words = _texts(_array(group, f"{key}_level{level}", path))
        levels.append([words[code] for code in _array(group, f"{key}_label{level}", path)])
    return list(zip(*levels, strict=True))


def _pickled_names(data: bytes) -> list[tuple[Any, ...]]:
    """The strings in a pickled list of names or of tuples of names, by disassembling it.

    No object is built and nothing is imported. Any other content is refused.
    """
    names: list[tuple[Any, ...]] = []
    parts: list[Any] = []
    remembered: dict[Any, Any] = {}
    for operation, argument, _ in pickletools.genops(data):
        if operation.name in ("UNICODE", "STRING", "INT"):
            parts.append(argument)
        elif operation.name == "PUT":
            remembered[argument] = parts[-1] if parts else None
        elif operation.name == "GET":
            parts.append(remembered[argument])
        elif operation.name == "APPEND":
            names.append(tuple(parts))
            parts = []
        elif operation.name not in ("MARK", "LIST", "TUPLE", "STOP"):
            raise ValueError("its column names are not plain text")
    return names
