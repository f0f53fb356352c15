"""Exports of motion capture and pose tracking: DeepLabCut, OptiTrack Motive, Vicon Nexus, C3D."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from actparse.errors import DataError
from actparse.extras import require
from actparse.io import cells, limits
from actparse.io.names import listed, name_key, tidy
from actparse.io.options import ReadOptions
from actparse.io.signals.delimited import carried_right, joined, read_body
from actparse.io.table import Table
from actparse.io.text import Row, Sheet, as_data_errors, filled, lines

_VICON_BLOCKS = ("trajectories", "objects", "segments", "joints", "model_outputs", "devices")


def read_export(sheet: Sheet, options: ReadOptions) -> Table | None:
    """The table of a CSV from one of these tools; None for any other."""
    firsts = [name_key(row.cells[0]) for row in sheet.head[:12]]

    def header(first: str, last: str) -> Sequence[Row]:
        if first not in firsts or last not in firsts:
            return ()
        return sheet.head[firsts.index(first) : firsts.index(last) + 1]

    if rows := header("scorer", "coords"):
        return _deeplabcut(sheet, rows[1:])
    if rows := header("format_version", "frame"):
        return _optitrack(sheet, rows)
    # Nexus can put a block of events first, which pushes the others down.
    has_events = firsts[0] == "events" and filled(sheet.head[0].cells) == 1 < len(
        sheet.head[-1].cells
    )
    if has_events or any(header(block, "frame") for block in _VICON_BLOCKS):
        return _vicon(sheet, options.block)
    return None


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
        order = ">" if file.read(4)[3] == 86 else "<"
    _, points, analogs, first, last, _, _, _, block = np.frombuffer(
        header, f"{order}u2", 9
    ).tolist()
    floats = header[12 if order == ">" else 15] >= 128 or (header[13] >= 128 and order != "<")
    needed = 512 * (block - 1) + (last - first + 1) * (4 * points + analogs) * (4 if floats else 2)
    if size < needed:
        raise ValueError(f"it is cut short, at {size:,} of {needed:,} bytes")


def _deeplabcut(sheet: Sheet, header: Sequence[Row]) -> Table:
    names = ["frame", *joined(*(row.cells for row in header))[1:]]
    return read_body(sheet, "DeepLabCut", names, header[-1].line)


def _optitrack(sheet: Sheet, header: Sequence[Row]) -> Table:
    settings = dict(zip(map(name_key, header[0].cells[::2]), header[0].cells[1::2], strict=False))
    rate = _rate(settings.get("export_frame_rate", ""))
    rows = {name_key("".join(row.cells[1:2])): row.cells for row in header[1:-1]}
    if "name" not in rows or len(header) < 4:
        raise DataError(f"{sheet.path} lacks Motive's row of names. Export it with its headers.")
    # Motive can list a marker twice: as measured, and where its rigid body expects it.
    kinds = [
        "fitted" if name_key(kind).endswith("_marker") else "" for kind in rows.get("type", [])
    ]
    quantities = ["" if name_key(q) == "position" else name_key(q) for q in header[-2].cells]
    axes = [axis.lower() for axis in header[-1].cells]
    names = ["frame", "time (s)", *joined(rows["name"], kinds, quantities, axes)[2:]]
    table = read_body(sheet, "OptiTrack Motive", names, header[-1].line)
    # With another export rate than the capture rate, only the stamps tell which frames are meant.
    same = rate == _rate(settings.get("capture_frame_rate", ""))
    return replace(table, rate=rate if same else None)


def _vicon(sheet: Sheet, wanted: str | None) -> Table:
    titles, count = {}, 0
    for count, line in enumerate(lines(sheet.path), start=1):
        title = (
            name_key(line[:40].split(sheet.separator)[0].strip('"'))
            if line[0] > "9" or line[0] == '"'
            else ""
        )
        if title in (*_VICON_BLOCKS, "events"):
            titles[title] = count
    block = _choose_block([name for name in _VICON_BLOCKS if name in titles], wanted, sheet.path)
    until = min((line for line in titles.values() if line > titles[block]), default=count + 1)
    header: list[Row] = []
    for row in sheet.rows(titles[block]):
        if len(header) == 4 or row.line >= until:
            break
        header += [row] * bool(filled(row.cells))
    if len(header) < 4 or not (rate := _rate(header[0].cells[0])):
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


def _choose_block(present: Sequence[str], wanted: str | None, path: Path) -> str:
    if not present or (wanted and name_key(wanted) not in present):
        raise DataError(
            f"{path} has no block {wanted or 'of data'}. --block takes {listed(present)}."
        )
    return name_key(wanted) if wanted else present[0]


def _rate(cell: str) -> float | None:
    rate = cells.number(cell.replace(",", "."))
    return rate if rate and 0 < rate < np.inf else None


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
