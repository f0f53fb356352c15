"""Labels to files."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from actparse.data.segments import BACKGROUND, Segment, TimedSegment, to_frame_labels
from actparse.errors import OutputError, UsageError
from actparse.io import cells, times
from actparse.io.labels.formats.elan import format_elan
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.names import listed
from actparse.io.outputs import check_output, write_text

# Each format, and the ending of its files in a folder of results.
LABEL_FORMATS = {
    "native": ".labels.csv",
    "elan": ".eaf",
    "audacity": ".labels.txt",
    "json": ".labels.json",
    "mstcn": ".txt",
}
_NATIVE_COLUMNS = ("start", "end", "start_frame", "end_frame", "label", "confidence", "observed")
_BY_SUFFIX = {".csv": "native", ".eaf": "elan", ".json": "json", ".txt": "audacity"}
_CONTROL = "\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff"

Labels = Labelling | Sequence[Segment]


def write_labels(
    path: str | PathLike[str],
    labels: Labels,
    *,
    format: str | None = None,
    inputs: Iterable[str | PathLike[str]] = (),
    force: bool = False,
) -> None:
    """Write a label file, whole or not at all.

    Parameters
    ----------
    path : path
        The file to write.
    labels : sequence of Segment, or Labelling
        Such as a parse's `segments`, or what `read_labels` gave.
    format : str, optional
        One of `LABEL_FORMATS`. By default the suffix decides, and `.txt` means Audacity.
    inputs : iterable of paths
        Files that are never replaced.
    force : bool
        Replace any other file. Without it, only labels that are still as actparse wrote them.

    Raises
    ------
    UsageError
        If the format is unknown.
    OutputError
        If the format cannot hold these labels, or the file may not be replaced.
    """
    text = format_labels(labels, format or format_of(path))
    check_output(path, "labels", inputs=inputs, force=force, text=text)
    write_text(path, text, "labels", force=force)


def format_of(path: str | PathLike[str]) -> str:
    """The label format that a file's suffix stands for."""
    if (suffix := Path(path).suffix.lower()) not in _BY_SUFFIX:
        raise UsageError(
            f"The format of {path} is unclear. End it in one of {listed(_BY_SUFFIX)}, or give "
            f"--format: {listed(LABEL_FORMATS)}."
        )
    return _BY_SUFFIX[suffix]


def format_labels(labels: Labels, format: str = "native") -> str:
    """The text of a label file.

    Parameters
    ----------
    labels : sequence of Segment, or Labelling
        Such as a parse's `segments`, or what `read_labels` gave.
    format : str
        One of `LABEL_FORMATS`.

    Returns
    -------
    str
        What `write_labels` would write.

    Raises
    ------
    UsageError
        If the format is unknown.
    OutputError
        If the format cannot hold these labels, as ELAN cannot hold frames with no rate.

    Examples
    --------
    >>> print(format_labels([Segment("reach", 5, 15)]), end="")
    start_frame,end_frame,label
    5,15,reach
    """
    writers: dict[str, Callable[[list[dict[str, Any]]], str]] = {
        "native": _native,
        "elan": _elan,
        "audacity": _audacity,
        "json": lambda rows: json.dumps({"segments": rows}, indent=1, ensure_ascii=False) + "\n",
        "mstcn": _per_frame,
    }
    if format not in writers:
        raise UsageError(f"There is no label format {format!r}. There are {listed(writers)}.")
    return writers[format](_rows(labels))


def _rows(labels: Labels) -> list[dict[str, Any]]:
    """Each segment with those of a result's fields that are known."""
    if not isinstance(labels, Labelling):
        return [
            segment.to_json()
            if isinstance(segment, TimedSegment)
            else {"start_frame": int(segment[1]), "end_frame": int(segment[2]), "label": segment[0]}
            for segment in labels
        ]
    clock, rows = labels.clock, []
    for label, start, end, _, confidence in labels.intervals:
        row: dict[str, Any] = {}
        if labels.unit != "frames":
            row |= {"start": start, "end": end}
        elif clock:
            row |= {"start": clock.seconds(start), "end": clock.seconds(end)}
        if labels.unit == "frames":
            row |= {"start_frame": round(start), "end_frame": round(end)}
        elif clock:
            row |= {"start_frame": clock.boundary(start), "end_frame": clock.boundary(end)}
        rows.append(
            row | {"label": label} | ({} if confidence is None else {"confidence": confidence})
        )
    return rows


def _native(rows: list[dict[str, Any]]) -> str:
    header = [key for key in _NATIVE_COLUMNS if all(key in row for row in rows)]
    header = header if rows else ["start_frame", "end_frame", "label"]
    body = [[_cell(key, row[key]) for key in header] for row in rows]
    return csv_text([header, *body])


def _cell(column: str, value: Any) -> str:
    if column == "observed":
        return "true" if value else "false"
    return cells.guarded(value) if column == "label" else _decimal(value)


def _elan(rows: list[dict[str, Any]]) -> str:
    intervals = _media_intervals(rows, "ELAN", f"[{_CONTROL}]")
    return format_elan([one for one in intervals if one.label != BACKGROUND], "steps")


def _audacity(rows: list[dict[str, Any]]) -> str:
    intervals = _media_intervals(rows, "Audacity", f"[\t\n{_CONTROL}]")
    return "".join(f"{one.start:.6f}\t{one.end:.6f}\t{one.label}\n" for one in intervals)


def _per_frame(rows: list[dict[str, Any]]) -> str:
    _check_labels(rows, "MS-TCN", f"[\n{_CONTROL}]")
    if not all("start_frame" in row for row in rows):
        raise OutputError("One label per frame needs a rate. Give --rate, or a signal to align to.")
    segments = [Segment(row["label"], row["start_frame"], row["end_frame"]) for row in rows]
    length = max((segment.end for segment in segments), default=0)
    return "".join(f"{label}\n" for label in to_frame_labels(segments, length))


def _media_intervals(rows: list[dict[str, Any]], tool: str, forbidden: str) -> list[Interval]:
    """Media players count from 0, so dates become seconds from the first segment."""
    _check_labels(rows, tool, forbidden)
    if not all("start" in row for row in rows):
        raise OutputError(f"{tool} counts seconds, and these labels count frames. Give --rate.")
    first = min((row["start"] for row in rows), default=0.0)
    zero = first if first > times.EPOCH_FLOOR else 0.0
    if first < 0 and tool == "ELAN":
        raise OutputError(f"ELAN has no times below 0, such as {first:g} s. Choose another format.")
    return [Interval(row["label"], row["start"] - zero, row["end"] - zero) for row in rows]


def _check_labels(rows: list[dict[str, Any]], tool: str, forbidden: str) -> None:
    for label in {row["label"] for row in rows}:
        if re.search(forbidden, label):
            raise OutputError(f"{tool} files cannot hold the label {label!r}. Write CSV or JSON.")


def _decimal(value: float) -> str:
    return f"{value:z.6f}".rstrip("0").rstrip(".")


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    """Cells with a semicolon or a tab are quoted too: some spreadsheets would split them."""
    return "".join(",".join(map(_quoted, row)) + "\n" for row in rows)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[,;|"\t\r\n]', cell) else cell
