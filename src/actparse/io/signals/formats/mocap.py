"""The headers of the text files of DeepLabCut, OptiTrack Motive and Qualisys, and of TRC files."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from actparse.errors import DataError
from actparse.io import cells
from actparse.io.names import name_key
from actparse.io.signals.formats.blocks import numbered_repeats, without_subject
from actparse.io.signals.formats.headers import Header, joined
from actparse.io.signals.formats.remarks import stated_rate
from actparse.io.text import Row


def export_header(head: Sequence[Row], source: str) -> Header | None:
    """The header in the first rows of a file from one of these tools; None for any other."""
    firsts = [name_key(row.cells[0]) for row in head[:12]]

    def between(first: str, last: str) -> Sequence[Row]:
        if first not in firsts or last not in firsts:
            return ()
        return head[firsts.index(first) : firsts.index(last) + 1]

    if rows := between("scorer", "coords"):
        names = ["frame", *joined(*(row.cells for row in rows[1:]))[1:]]
        return Header("DeepLabCut", names, rows[-1].line)
    if rows := between("format_version", "frame"):
        return _optitrack(rows, source)
    if firsts[0] == "no_of_frames":
        return _qualisys(head)
    return _trc(head, source) if firsts[0].startswith("pathfiletype") else None


def _trc(head: Sequence[Row], source: str) -> Header:
    """Five rows: the file's name, the settings' names, their values, the markers, their axes."""
    settings = {}
    if len(head) >= 5 and name_key(head[3].cells[0]) == "frame#":
        settings = dict(zip(map(name_key, head[1].cells), head[2].cells, strict=False))
    if not (rate := stated_rate(settings.get("datarate", ""))):
        raise DataError(f"{source} lacks a TRC file's five rows of header. Export it again.")
    markers = without_subject([name for name in head[3].cells[2:] if name.strip()])
    names = [f"{marker}_{axis}" for marker in numbered_repeats(markers) for axis in "xyz"]
    return Header("TRC", ["frame", "time (s)", *names], head[4].line, rate=rate, markers=True)


def _qualisys(head: Sequence[Row]) -> Header | None:
    """Rows of settings, the markers' names among them, and perhaps a row of column names."""
    above = list(takewhile(lambda row: not cells.is_value(row.cells[0]), head))
    settings = {name_key(row.cells[0]): [c for c in row.cells[1:] if c.strip()] for row in above}
    if "marker_names" not in settings or len(above) == len(head):
        return None
    names = [f"{marker} {axis}" for marker in settings["marker_names"] for axis in "XYZ"]
    width, last = len(head[len(above)].cells), above[-1].cells
    if name_key(last[0]) == "frame" or last[0] == names[0]:
        names = [cells.label(cell) for cell in last]
    elif width >= len(names) + 2:
        names = ["frame", "time (s)", *names]
    rate = stated_rate("".join(settings.get("frequency", ())))
    return Header("Qualisys", names, above[-1].line, remarked_rate=rate, markers=True)


def _optitrack(header: Sequence[Row], source: str) -> Header:
    settings = dict(zip(map(name_key, header[0].cells[::2]), header[0].cells[1::2], strict=False))
    rate = stated_rate(settings.get("export_frame_rate", ""))
    if len(header) < 5:
        raise DataError(f"{source} lacks Motive's row of names. Export it with its headers.")
    # Early versions do not title these rows.
    titles = [name_key("".join(row.cells[1:2])) for row in header[:-2]]
    at = titles.index("name", 1) if "name" in titles[1:] else 2
    types, assets = header[at - 1].cells, header[at].cells
    # Motive can list a marker twice: as measured, and where its rigid body expects it.
    kinds = ["fitted" if name_key(kind).endswith("_marker") else "" for kind in types]
    quantities = ["" if name_key(q) == "position" else name_key(q) for q in header[-2].cells]
    axes = [axis.lower() for axis in header[-1].cells]
    names = ["frame", "time (s)", *joined(assets, kinds, quantities, axes)[2:]]
    # With another export rate than the capture rate, only the stamps tell which frames are meant.
    same = rate == stated_rate(settings.get("capture_frame_rate", ""))
    return Header("OptiTrack Motive", names, header[-1].line, rate=rate if same else None)
