"""Label Studio's JSON exports of time series, audio and video timelines."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from actparse.data.clock import Clock
from actparse.io.labels.formats.building import Builder, json_time
from actparse.io.labels.formats.owners import Owner
from actparse.io.labels.intervals import Interval, Unit
from actparse.io.labels.labelling import Labelling
from actparse.io.names import tidy

TASK_KEYS = {"annotations", "annotation", "completions", "predictions", "result"}

_VIDEO = "timelinelabels"
_UNITS: dict[str, Unit] = {"timeserieslabels": "stamps", _VIDEO: "frames", "labels": "seconds"}


def read_task(path: Path, task: Mapping[str, Any]) -> list[Labelling]:
    """One labelling for each annotator and set of labels."""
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
            builder = Builder(str(path), "Label Studio", Owner(keys={**keys, "tier": full}))
            _add_regions(builder, values, kind)
            labelling = builder.finish(_UNITS[kind])
            if kind == _VIDEO:
                clock = _video_clock(task)
                labelling = replace(labelling, clock=clock, needs_rate=clock is None)
            found.append(labelling)
    return found


def _add_regions(builder: Builder, values: Sequence[Mapping[str, Any]], kind: str) -> None:
    for number, value in enumerate(values, start=1):
        labels = value[kind] if isinstance(value[kind], list) else [value[kind]]
        for span in value.get("ranges") or [value]:
            # Video frames count from 1, and include both ends.
            start, end = json_time(span.get("start")) - (kind == _VIDEO), json_time(span.get("end"))
            for label in labels or [""]:
                builder.add(Interval(tidy(str(label or "")), start, end, f"region {number}"))


def _task_data(task: Mapping[str, Any]) -> Mapping[str, Any]:
    inner = task.get("task")
    return task.get("data") or (inner.get("data") if isinstance(inner, dict) else None) or {}


def _task_name(task: Mapping[str, Any]) -> str | None:
    """The name of the task's file, without the prefix that uploading adds. It is never opened."""
    for address in (task.get("file_upload"), *_task_data(task).values()):
        if isinstance(address, str) and re.search(r"\.\w{2,7}(\?|$)", address):
            file = re.sub(r"\?(?!d=).*", "", unquote(address))
            return tidy(re.sub(r"^[0-9a-f]{8}-", "", PurePosixPath(file).stem))
    return str(task["id"]) if "id" in task else None


def _video_clock(task: Mapping[str, Any]) -> Clock | None:
    """The project's frame rate, if the export has the project's settings."""
    project = task.get("project")
    if not (isinstance(project, dict) and project.get("label_config")):
        return None
    stated = re.search(r"""framerate\s*=\s*["']([^"']*)""", str(project["label_config"]), re.I)
    if stated is None:
        return Clock(24.0)
    # `$fps` stands for a field of the task's data.
    rate = json_time(_task_data(task).get(stated[1][1:]) if stated[1][:1] == "$" else stated[1])
    return Clock(rate) if 0 < rate < 10_000 else None
