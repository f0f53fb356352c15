"""C3D files: marker positions and analog channels."""

from __future__ import annotations

import struct
from pathlib import Path

from actparse.extras import require
from actparse.io import limits
from actparse.io.options import ReadOptions
from actparse.io.signals.formats.blocks import choose_block, without_subject
from actparse.io.signals.table import Table
from actparse.io.text import as_data_errors

# By a C3D file's processor type: its byte order, and the header byte with the sign of the scale.
_PROCESSORS = {84: ("<", 15), 85: ("<", 13), 86: (">", 12)}


def read_c3d(path: Path, options: ReadOptions) -> Table:
    """The points of a C3D file, or its analog channels as the block `devices`."""
    size = limits.check_file(path, limits.SIGNAL_BYTES)
    ezc3d = require("ezc3d", extra="c3d")
    with as_data_errors(path, "C3D"):
        _check_c3d(path, size)
        c3d = ezc3d.c3d(str(path))
        points, analogs = c3d["data"]["points"][:3], c3d["data"]["analogs"][0]
        present = {"trajectories": points.size, "devices": analogs.size}
        block = choose_block([name for name in present if present[name]], options.block, path)
        group = c3d["parameters"]["POINT" if block == "trajectories" else "ANALOG"]
        stated = [name for key in group if key.startswith("LABELS") for name in group[key]["value"]]
        names, columns = without_subject(stated)[: len(analogs)], list(analogs)
        if block == "trajectories":
            markers = without_subject(stated)[: points.shape[1]]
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
