"""Labels in JSON: our own segments, and Label Studio's exports."""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, Literal
from urllib.parse import unquote

import numpy as np

from actparse.data.clock import Clock
from actparse.errors import DataError
from actparse.io import cells, times
from actparse.io.labels.formats.building import Builder, with_frames
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.names import tidy
from actparse.io.text import as_data_errors

_Unit = Literal["seconds", "frames", "stamps"]
_UNITS: dict[str, _Unit] = {
    "timeserieslabels": "stamps",
    "timelinelabels": "frames",
    "labels": "seconds",
}
_TASK_KEYS = {"annotations", "annotation", "completions", "predictions", "result"}


def read_json(path: Path) -> list[Labelling]:
    """One labelling for each recording, annotator and set of labels."""
    with as_data_errors(path, "JSON labels"):
        document = json.loads(path.read_text(encoding="utf-8-sig"))
        items = document if isinstance(document, list) else [document]
        if all(isinstance(item, dict) for item in items):
            if all("segments" in item for item in items) and items:
                return [_own(path, item["segments"], item) for item in items]
            if all(isinstance(item.get("label"), (str, int)) for item in items):
                return [_own(path, items, {})]
            if any(_TASK_KEYS & item.keys() for item in items):
                return [one for task in items for one in _label_studio(path, task)]
    raise DataError(
        f"{path} holds no labels. Expected a list of segments with start, end and label, or "
        "Label Studio's JSON export (not JSON-MIN)."
    )


def _own(path: Path, segments: Sequence[Mapping[str, Any]], about: Mapping[str, Any]) -> Labelling:
    name = about.get("recording") or about.get("name")
    builder = Builder(str(path), "JSON", {"observation": tidy(str(name))} if name else {})
    seconds, frames = (
        np.array([[_time(one.get(key)) for key in keys] for one in segments]).reshape(-1, 2)
        for keys in (("start", "end"), ("start_frame", "end_frame"))
    )
    timed = not len(segments) or not np.isnan(seconds).all()
    places = [f"segment {number + 1}" for number in range(len(segments))]
    for one, edges, place in zip(segments, seconds if timed else frames, places, strict=True):
        sure, label = _time(one.get("confidence")), one.get("label")
        text = "" if label is None else tidy(str(label))
        start, end = edges.tolist()
        builder.add(Interval(text, start, end, place, sure if math.isfinite(sure) else None))
    labelling = builder.finish("seconds" if timed else "frames")
    return with_frames(labelling, seconds, frames, places, strict=True) if timed else labelling


def _label_studio(path: Path, task: Mapping[str, Any]) -> list[Labelling]:
    given = task.get("annotations") or task.get("completions") or [task.get("annotation") or task]
    annotations = [one for one in given if not one.get("was_cancelled")]
    keys = {"observation": name} if (name := _task_name(task)) else {}
    found = []
    for number, annotation in enumerate(annotations, start=1):
        tiers = defaultdict(list)
        for result in annotation.get("result") or ():
            value = result.get("value") or {}
            # Regions of text and images also have `labels`, but no time.
            kind = next((kind for kind in _UNITS if kind in value), None)
            if kind and (kind != "labels" or ("start" in value and "text" not in value)):
                tiers[tidy(str(result.get("from_name") or "labels")), kind].append(value)
        for (tier, kind), values in tiers.items():
            full = f"{tier}/{number}" if len(annotations) > 1 else tier
            builder = Builder(str(path), "Label Studio", {**keys, "tier": full})
            _add_regions(builder, values, kind)
            found.append(builder.finish(_UNITS[kind], _video_clock(task, kind)))
    return found


def _add_regions(builder: Builder, values: Sequence[Mapping[str, Any]], kind: str) -> None:
    for number, value in enumerate(values, start=1):
        labels = value[kind] if isinstance(value[kind], list) else [value[kind]]
        for span in value.get("ranges") or [value]:
            # Video frames count from 1, and include both ends.
            start = _time(span.get("start")) - (kind == "timelinelabels")
            for label in labels or [""]:
                text = tidy(str(label or ""))
                builder.add(Interval(text, start, _time(span.get("end")), f"region {number}"))


def _task_name(task: Mapping[str, Any]) -> str | None:
    """The name of the task's file, without the prefix that uploading adds. It is never opened."""
    inner = task.get("task")
    data = task.get("data") or (inner.get("data") if isinstance(inner, dict) else None) or {}
    for address in (task.get("file_upload"), *data.values()):
        if isinstance(address, str) and re.search(r"\.\w{2,7}(\?|$)", address):
            file = re.sub(r"\?(?!d=).*", "", unquote(address))
            return tidy(re.sub(r"^[0-9a-f]{8}-", "", PurePosixPath(file).stem))
    return str(task["id"]) if "id" in task else None


def _video_clock(task: Mapping[str, Any], kind: str) -> Clock | None:
    project = task.get("project")
    config = str(project.get("label_config")) if isinstance(project, dict) else ""
    rate = re.search(r'framerate="(\d{1,4}(?:\.\d{1,9})?)"', config, re.IGNORECASE)
    return Clock(float(rate[1])) if rate and float(rate[1]) and kind == "timelinelabels" else None


def _time(value: Any) -> float:
    if isinstance(value, str):
        if (number := cells.number(value)) is not None:
            return number
        is_moment = cells.is_moment(value)
        return float(times.from_text([value], lambda _: "a label")[0]) if is_moment else math.nan
    return float(value) if isinstance(value, (int, float)) else math.nan
