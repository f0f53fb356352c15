"""The CSV files of Vicon Nexus."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from actparse.errors import DataError
from actparse.io.names import name_key
from actparse.io.signals.formats.blocks import choose_block, numbered_repeats, without_subject
from actparse.io.signals.formats.delimited import read_body
from actparse.io.signals.formats.headers import Header, carried_right, joined
from actparse.io.signals.formats.remarks import stated_rate
from actparse.io.signals.table import Table
from actparse.io.text import Row, Sheet, filled

_BLOCKS = ("trajectories", "objects", "segments", "joints", "model_outputs", "devices")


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
    for count, line in enumerate(sheet.lines(), start=1):
        title = name_key(line[:40].split(sheet.separator)[0].strip('"'))
        if title in (*_BLOCKS, "events"):
            titles[title] = count
    block = choose_block([name for name in _BLOCKS if name in titles], wanted, sheet.path)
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
    names = numbered_repeats(joined(without_subject(owners), lowered))
    table = read_body(sheet, Header("Vicon Nexus", names, header[3].line, rate=rate), until=until)
    frames, parts = table.columns[:2] if len(names) > 2 else (None, None)
    if not (isinstance(frames, np.ndarray) and isinstance(parts, np.ndarray)):
        raise DataError(f"{sheet.path}: Frame and Sub Frame must hold numbers.")
    # Nexus counts frames from 1.
    samples = (frames - 1) * (np.nan_to_num(parts).max() + 1) + parts
    return replace(table, names=["frame_idx", *names[2:]], columns=[samples, *table.columns[2:]])
