"""Labels in JSON: lists of segments with the fields of a native row, or a tool's export."""

from __future__ import annotations

import json
import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from actparse.errors import DataError
from actparse.io.labels.formats import label_studio
from actparse.io.labels.formats.building import Builder, extent_of, json_time, with_frames
from actparse.io.labels.formats.owners import group_rows
from actparse.io.labels.intervals import Interval
from actparse.io.labels.labelling import Labelling
from actparse.io.names import tidy
from actparse.io.text import as_data_errors

_EDGES = (("start", "end"), ("start_frame", "end_frame"))
_SEGMENT_FIELDS = {*_EDGES[0], *_EDGES[1], "label", "confidence", "observed"}


def read_json(path: Path, recordings: Container[str]) -> list[Labelling]:
    """One labelling for each recording, subject and tier."""
    with as_data_errors(path, "JSON labels"):
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        items = document if isinstance(document, list) else [document]
        if all(isinstance(item, dict) for item in items):
            if all("segments" in item for item in items) and items:
                return [one for item in items for one in _read_described(path, item, recordings)]
            if all(isinstance(item.get("label"), (str, int)) for item in items):
                return _read_segments(path, items, recordings)
            if any(label_studio.TASK_KEYS & item.keys() for item in items):
                return [one for task in items for one in label_studio.read_task(path, task)]
    raise DataError(
        f"{path} holds no labels. Expected a list of segments with start, end and label, or "
        "Label Studio's JSON export (not JSON-MIN)."
    )


def _read_described(
    path: Path, item: Mapping[str, Any], recordings: Container[str]
) -> list[Labelling]:
    """What is said beside the list of segments holds for each of them."""
    about = {
        k: v for k, v in item.items() if isinstance(v, (str, int)) and k not in _SEGMENT_FIELDS
    }
    found = _read_segments(path, [about | one for one in item["segments"]], recordings)
    name = item.get("recording") or item.get("name")
    named = {"observation": tidy(str(name))} if name else {}
    return [replace(one, keys={**named, **one.keys}) for one in found]


def _read_segments(
    path: Path, segments: Sequence[Mapping[str, Any]], recordings: Container[str]
) -> list[Labelling]:
    seconds, frames = (
        np.array([[json_time(one.get(key)) for key in keys] for one in segments]).reshape(-1, 2)
        for keys in _EDGES
    )
    timed = not len(segments) or not np.isnan(seconds).all()
    edges = seconds if timed else frames
    fields = dict.fromkeys(key for one in segments for key in one if key not in _SEGMENT_FIELDS)
    columns = {key: [_text(one.get(key)) for one in segments] for key in list(fields)[:200]}
    found = []
    for owner in group_rows(str(path), columns, len(segments), extent_of(*edges.T), recordings):
        builder, rows = Builder(str(path), "JSON", owner), list(owner.rows)
        places = [f"segment {row + 1}" for row in rows]
        for row, place in zip(rows, places, strict=True):
            sure, label = json_time(segments[row].get("confidence")), segments[row].get("label")
            start, end = edges[row].tolist()
            confidence = sure if math.isfinite(sure) else None
            builder.add(Interval(tidy(_text(label)), start, end, place, confidence))
        labelling = builder.finish("seconds" if timed else "frames")
        if timed:
            labelling = with_frames(labelling, seconds[rows], frames[rows], places, strict=True)
        found.append(labelling)
    return found


def _text(value: Any) -> str:
    return "" if value is None else str(value)
