"""The CSV files of DeepLabCut and OptiTrack Motive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from actparse.errors import DataError
from actparse.io.names import name_key
from actparse.io.signals.formats.body import read_body
from actparse.io.signals.formats.delimited import joined, stated_rate
from actparse.io.signals.table import Table
from actparse.io.text import Row, Sheet


def read_export(sheet: Sheet) -> Table | None:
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
    return None


def _deeplabcut(sheet: Sheet, header: Sequence[Row]) -> Table:
    names = ["frame", *joined(*(row.cells for row in header))[1:]]
    return read_body(sheet, "DeepLabCut", names, header[-1].line)


def _optitrack(sheet: Sheet, header: Sequence[Row]) -> Table:
    settings = dict(zip(map(name_key, header[0].cells[::2]), header[0].cells[1::2], strict=False))
    rate = stated_rate(settings.get("export_frame_rate", ""))
    if len(header) < 5:
        raise DataError(f"{sheet.path} lacks Motive's row of names. Export it with its headers.")
    # Early versions do not title these rows.
    titles = [name_key("".join(row.cells[1:2])) for row in header[:-2]]
    at = titles.index("name", 1) if "name" in titles[1:] else 2
    types, assets = header[at - 1].cells, header[at].cells
    # Motive can list a marker twice: as measured, and where its rigid body expects it.
    kinds = ["fitted" if name_key(kind).endswith("_marker") else "" for kind in types]
    quantities = ["" if name_key(q) == "position" else name_key(q) for q in header[-2].cells]
    axes = [axis.lower() for axis in header[-1].cells]
    names = ["frame", "time (s)", *joined(assets, kinds, quantities, axes)[2:]]
    table = read_body(sheet, "OptiTrack Motive", names, header[-1].line)
    # With another export rate than the capture rate, only the stamps tell which frames are meant.
    same = rate == stated_rate(settings.get("capture_frame_rate", ""))
    return replace(table, rate=rate if same else None)
