"""ROS 1 and 2 bags and MCAP files: every number in the messages, on the fastest topic's clock."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError, LimitError
from actparse.extras import require
from actparse.io import limits
from actparse.io.names import listed
from actparse.io.options import ReadOptions
from actparse.io.signals.table import Table
from actparse.io.signals.time_grid import LONGEST_WAIT, even_timeline
from actparse.io.text import as_data_errors

_BULK_TYPES = {
    *("Image", "CompressedImage", "CameraInfo", "PointCloud", "PointCloud2", "OccupancyGrid"),
    *("Log", "Clock", "ParameterEvent", "DiagnosticArray", "String"),
}
_NOT_MEASURED = ("header", "stamp", "layout", "covariance")
_LONGEST_ARRAY = 4096
# Each value is held several times over while the topics are merged.
_MOST_VALUES = limits.VALUES // 4


class _Topic:
    """The numbers of one topic's messages, by field."""

    def __init__(self) -> None:
        self.received, self.stamped = array("d"), array("d")
        self.fields: dict[str, tuple[array[int], array[float]]] = {}

    def add(self, nanoseconds: int, message: Any, numbers: Sequence[tuple[str, float]]) -> None:
        for name, value in numbers:
            if name not in self.fields:
                self.fields[name] = array("q"), array("d")
            self.fields[name][0].append(len(self.received))
            self.fields[name][1].append(value)
        stamp = getattr(getattr(message, "header", None), "stamp", None)
        self.received.append(nanoseconds / 1e9)
        self.stamped.append(stamp.sec + stamp.nanosec / 1e9 if stamp else np.nan)

    def times(self) -> Floats:
        """Header stamps are steadier, but only of use if they are on the bag's clock."""
        received, stamped = np.array(self.received), np.array(self.stamped)
        usable = (np.abs(stamped - received) < 1).all() and (np.diff(stamped) >= 0).all()
        return stamped if usable else received


def read_bag(path: Path, options: ReadOptions) -> Table:
    """The channels `topic/field/...`. `options.channels` also limits the topics that are read."""
    highlevel = require("rosbags.highlevel", extra="ros")
    typesys = require("rosbags.typesys", extra="ros")
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    topics: dict[str, _Topic] = defaultdict(_Topic)
    known_types = typesys.get_typestore(typesys.Stores.LATEST)
    with (
        as_data_errors(path, "a ROS bag"),
        highlevel.AnyReader([path], default_typestore=known_types) as reader,
    ):
        wanted = [c for c in reader.connections if _is_wanted(c, options.channels)]
        count = 0
        for connection, nanoseconds, raw in reader.messages(wanted) if wanted else ():
            message = reader.deserialize(raw, connection.msgtype)
            numbers = list(_numbers(message, connection.topic))
            topics[connection.topic].add(nanoseconds, message, numbers)
            if (count := count + len(numbers)) > _MOST_VALUES:
                raise LimitError(
                    f"{path} is past the limit of {_MOST_VALUES:,} values. Use --channels."
                )
        names = listed(sorted(reader.topics))
    measured = [topic for _, topic in sorted(topics.items()) if topic.fields]
    if not measured:
        raise DataError(f"{path} has no numbers in the topics chosen. Its topics are {names}.")
    return _merged(measured, path)


def _is_wanted(connection: Any, patterns: Sequence[str]) -> bool:
    if connection.msgtype.rpartition("/")[2] in _BULK_TYPES:
        return False
    topic = connection.topic.casefold()
    if not patterns:
        return topic != "/tf_static"
    return any(
        fnmatchcase(topic + "/", p) or p.startswith((topic + "/", "*"))
        for p in map(str.casefold, patterns)
    )


def _numbers(value: Any, name: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, (int, float, np.number)):
        yield name, float(value) if np.isfinite(value) else np.nan
    elif is_dataclass(value):
        # Joints and frames can come in any order, so they go by name.
        joints = getattr(value, "name", None)
        for field in fields(value):
            part = getattr(value, field.name)
            if field.name.endswith(_NOT_MEASURED) or field.name.isupper():
                continue
            if isinstance(joints, list) and isinstance(part, np.ndarray):
                for joint, number in zip(joints, part, strict=False):
                    yield from _numbers(number, f"{name}/{joint}/{field.name}")
            else:
                yield from _numbers(part, f"{name}/{field.name}")
    elif isinstance(value, (list, np.ndarray)) and len(value) <= _LONGEST_ARRAY:
        for index, item in enumerate(value):
            yield from _numbers(item, f"{name}/{getattr(item, 'child_frame_id', index)}")


def _merged(topics: Sequence[_Topic], path: Path) -> Table:
    """Each frame holds every field's latest value, unless that is long overdue."""
    series = {}
    for topic in topics:
        times = topic.times()
        for name, (rows, values) in topic.fields.items():
            series[name] = times[np.array(rows)], np.array(values)
    fastest = max((times for times, _ in series.values()), key=len)
    first = min(times[0] for times, _ in series.values())
    last = max(times[-1] for times, _ in series.values())
    clock = even_timeline(fastest, len(series), lambda _: str(path)).clock
    frames = clock.boundary(last) - clock.boundary(first) + 1
    if frames > limits.most_frames(len(fastest), len(series)):
        raise DataError(f"{path}: its topics lie {last - first:,.0f} s apart. Use --channels.")
    grid = clock.seconds(clock.boundary(first)) + np.arange(frames) * clock.period
    columns = [_latest(times, values, grid, clock.period) for times, values in series.values()]
    names = ["time (s)", "frame", *series]
    return Table(str(path), "ROS bag", names, [grid, np.arange(frames), *columns], clock.rate)


def _latest(times: Floats, values: Floats, grid: Floats, period: float) -> Floats:
    rows = np.searchsorted(times, grid + period / 2) - 1
    waits = np.diff(times, append=np.inf)
    usual = float(np.median(waits[:-1])) if len(times) > 1 else period
    patience = np.where(waits > LONGEST_WAIT * usual, usual - period / 2, np.inf)
    fresh = (rows >= 0) & (grid - times[rows] <= np.maximum(patience[rows], period / 2))
    return np.where(fresh, values[rows], np.nan)
