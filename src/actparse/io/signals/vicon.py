"""Vicon's exports: the CSV files of Nexus, and C3D, which other systems write too."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from actparse.errors import DataError
from actparse.extras import require
from actparse.io import limits
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import ReadOptions
from actparse.io.signals.body import read_body
from actparse.io.signals.delimited import carried_right, joined, stated_rate
from actparse.io.table import Table
from actparse.io.text import Row, Sheet, as_data_errors, filled, lines

_BLOCKS = ("trajectories", "objects", "segments", "joints", "model_outputs", "devices")
# By a C3D file's processor type: its byte order, and the header byte with the sign of the scale.
_PROCESSORS = {84: ("<", 15), 85: ("<", 13), 86: (">", 12)}


def is_nexus(sheet: Sheet) -> bool:
    """Whether the file begins with one of Nexus's blocks."""
    firsts = [name_key(row.cells[0]) for row in sheet.head[:12]]
    # A block of events can come first, and push the others far down.
    if firsts[0] == "events":
        return filled(sheet.head[0].cells) == 1 and len(sheet.head[-1].cells) > 1
    return "frame" in firsts and any(name in _BLOCKS for name in firsts[: firsts.index("frame")])


def read_nexus(sheet: Sheet, wanted: str | None) -> Table:
    """One block, by default the trajectories."""
    titles, count = {}, 0
    for count, line in enumerate(lines(sheet.path), start=1):
        title = name_key(line[:40].split(sheet.separator)[0].strip('"'))
        if title in (*_BLOCKS, "events"):
            titles[title] = count
    block = _choose_block([name for name in _BLOCKS if name in titles], wanted, sheet.path)
    until = min((line for line in titles.values() if line > titles[block]), default=count + 1)
    header: list[Row] = []
    for row in sheet.rows(titles[block]):
        if len(header) == 4 or row.line >= until:
            break
        header += [row] * bool(filled(row.cells))
    if len(header) < 4 or not (rate := stated_rate(header[0].cells[0])):
        raise DataError(f"{sheet.path}, line {titles[block]}: the block's header is incomplete.")
    axes = [axis.strip() for axis in header[2].cells]
    while not axes[-1]:
        axes.pop()
    titled = carried_right(header[1].cells + [""] * len(axes))
    owners = [owner if axis else "" for owner, axis in zip(titled, axes, strict=False)]
    lowered = [axis.lower() if len(axis) == 1 else axis for axis in axes]
    names = _numbered_repeats(joined(_without_subject(owners), lowered))
    table = read_body(sheet, "Vicon Nexus", names, header[3].line, until=until, rate=rate)
    frames, parts = table.columns[:2] if len(names) > 2 else (None, None)
    if not (isinstance(frames, np.ndarray) and isinstance(parts, np.ndarray)):
        raise DataError(f"{sheet.path}: Frame and Sub Frame must hold numbers.")
    samples = frames * (np.nan_to_num(parts).max() + 1) + parts
    return replace(table, names=["frame", *names[2:]], columns=[samples, *table.columns[2:]])


def read_c3d(path: Path, options: ReadOptions) -> Table:
    """The points of a C3D file, or its analog channels as the block `devices`."""
    size = limits.check_file(path, limits.SIGNAL_BYTES)
    ezc3d = require("ezc3d", extra="c3d")
    with as_data_errors(path, "C3D"):
        _check_c3d(path, size)
        c3d = ezc3d.c3d(str(path))
        points, analogs = c3d["data"]["points"][:3], c3d["data"]["analogs"][0]
        present = {"trajectories": points.size, "devices": analogs.size}
        block = _choose_block([name for name in present if present[name]], options.block, path)
        group = c3d["parameters"]["POINT" if block == "trajectories" else "ANALOG"]
        stated = [name for key in group if key.startswith("LABELS") for name in group[key]["value"]]
        names, columns = _without_subject(stated)[: len(analogs)], list(analogs)
        if block == "trajectories":
            markers = _without_subject(stated)[: points.shape[1]]
            names = [f"{marker}_{axis}" for marker in markers for axis in "xyz"]
            columns = list(points.transpose(1, 0, 2).reshape(len(names), -1))
        rate = float(f"{group['RATE']['value'][0]:.7g}")
    return Table(str(path), "C3D", names, columns, rate)


def _check_c3d(path: Path, size: int) -> None:
    """ezc3d trusts the header, and pads or stalls on a file that ends early."""
    with path.open("rb") as file:
        header = file.read(512)
        if len(header) < 512 or header[1] != 0x50:
            raise ValueError("it has no C3D header")
        file.seek(512 * (header[0] - 1))
        order, sign = _PROCESSORS[file.read(4)[3]]
    points, analogs, first, last, block = struct.unpack_from(f"{order}4H6xH", header, 2)
    floats = header[sign] >= 128
    needed = 512 * (block - 1) + (last - first + 1) * (4 * points + analogs) * (4 if floats else 2)
    if size < needed:
        raise ValueError(f"it is cut short, at {size:,} of {needed:,} bytes")


def _choose_block(present: Sequence[str], wanted: str | None, path: Path) -> str:
    if not present or (wanted and name_key(wanted) not in present):
        raise DataError(
            f"{path} has no block {wanted or 'of data'}. --block takes {listed(present)}."
        )
    return name_key(wanted) if wanted else present[0]


def _without_subject(names: Sequence[str]) -> list[str]:
    """`Anna:wrist` as `wrist` if there is one subject, so that models carry over to the next."""
    subjects = {name.partition(":")[0] for name in names if ":" in name}
    return [tidy(name.split(":", 1)[-1] if len(subjects) == 1 else name) for name in names]


def _numbered_repeats(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 or not name else f"{name}_{seen[name]}")
    return numbered
