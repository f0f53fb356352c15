"""ROS 1 and 2 bags and MCAP files: every number in the messages, on the fastest topic's clock."""

from __future__ import annotations

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from fnmatch import fnmatchcase
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError, LimitError
from actparse.extras import require
from actparse.io import limits
from actparse.io.names import listed, name_key
from actparse.io.options import ReadOptions, notice
from actparse.io.signals.formats.ros_topics import FieldSeries, merge_topics
from actparse.io.signals.table import Table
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

    def series(self) -> Iterator[FieldSeries]:
        """On a topic such as /tf, each group of fields has messages of its own."""
        times = self.times()
        groups: list[list[str]] = []
        for name, (rows, _) in self.fields.items():
            if groups and self.fields[groups[-1][0]][0] == rows:
                groups[-1].append(name)
            else:
                groups.append([name])
        for names in groups:
            values = np.array([self.fields[name][1] for name in names])
            yield FieldSeries(names, times[np.array(self.fields[names[0]][0])], values)


def read_bag(path: Path, options: ReadOptions) -> Table:
    """Read a ROS 1 bag, or a ROS 2 bag's folder, `.db3` file or `.mcap` file.

    Parameters
    ----------
    path : Path
        The bag.
    options : ReadOptions
        `channels` limits what is read, and so which topic sets the clock. `rate` serves if every
        topic is published only on change.

    Returns
    -------
    Table
        The channels `topic/field/...`. A topic that cannot be decoded is left out with a warning.

    Raises
    ------
    DataError
        If the bag is damaged, or the topics chosen give no numbers.
    LimitError
        If they give too many.
    """
    is_ros1 = path.suffix.lower() == ".bag" and not path.is_dir()
    storage = require("rosbags.rosbag1" if is_ros1 else "rosbags.rosbag2", extra="ros")
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    with as_data_errors(path, "a ROS bag"), storage.Reader(path) as reader:
        topics, undecoded = _read_topics(reader, options.channels, is_ros1, path)
        names = listed(sorted(reader.topics))
    for topic, kind in undecoded.items():
        notice(
            "%s: the topic %s is left out. Its type %s is unknown or of another ROS release, or a "
            "message is damaged. MCAP files, and bags from ROS 2 Iron on, carry their own types.",
            *(path, topic, kind),
        )
    series = [one for name in sorted(topics) for one in topics[name].series()]
    if not series:
        raise DataError(
            f"{path} has no numbers in the topics chosen. Its topics are {names}, and "
            "--channels 'TOPIC/*' takes all numbers of one."
        )
    return merge_topics(series, str(path), options.rate)


def _read_topics(
    reader: Any, patterns: Sequence[str], is_ros1: bool, path: Path
) -> tuple[dict[str, _Topic], dict[str, str]]:
    """The topics that can be decoded, and the type of each that cannot."""
    topics: dict[str, _Topic] = defaultdict(_Topic)
    undecoded: dict[str, str] = {}
    decoder, is_chosen = cache(partial(_decoder, is_ros1)), cache(partial(_is_chosen, patterns))
    wanted = [connection for connection in reader.connections if _is_wanted(connection, patterns)]
    count = 0
    for connection, nanoseconds, raw in reader.messages(wanted) if wanted else ():
        if connection.topic in undecoded:
            continue
        try:
            message = decoder(connection.msgtype, connection.msgdef)(raw, connection.msgtype)
        except Exception:  # Bytes that do not fit their type fail in many ways.
            undecoded[connection.topic] = connection.msgtype
            topics.pop(connection.topic, None)
            continue
        numbers = [pair for pair in _numbers(message, connection.topic) if is_chosen(pair[0])]
        topics[connection.topic].add(nanoseconds, message, numbers)
        if (count := count + len(numbers)) > _MOST_VALUES:
            raise LimitError(
                f"{path} is past the limit of {_MOST_VALUES:,} values. Use --channels."
            )
    return topics, undecoded


def _decoder(is_ros1: bool, kind: str, definition: Any) -> Callable[[bytes, str], Any]:
    """Each type has a store of its own, so that one bad definition spoils no other."""
    typesys = require("rosbags.typesys", extra="ros")
    if not definition.data:
        store = _standard_types()
    else:
        store = typesys.get_typestore(typesys.Stores.EMPTY)
        if definition.format.name == "IDL":
            types = {}
            for part in filter(str.strip, re.split(r"={80}\nIDL: .*\n", definition.data)):
                types.update(typesys.get_types_from_idl(part))
        else:
            types = typesys.get_types_from_msg(definition.data, kind)
        store.register(types)
    return store.deserialize_ros1 if is_ros1 else store.deserialize_cdr


@cache
def _standard_types() -> Any:
    typesys = require("rosbags.typesys", extra="ros")
    return typesys.get_typestore(typesys.Stores.LATEST)


def _is_wanted(connection: Any, patterns: Sequence[str]) -> bool:
    """Whether the topic can have a chosen channel: then the start of a pattern matches it."""
    if connection.msgtype.rpartition("/")[2] in _BULK_TYPES:
        return False
    topic = connection.topic.casefold()
    if not patterns:
        return topic != "/tf_static"
    return any(
        fnmatchcase(topic + "/", pattern[:end])
        for pattern in map(str.casefold, patterns)
        for end in range(1, len(pattern) + 1)
    )


def _is_chosen(patterns: Sequence[str], channel: str) -> bool:
    return not patterns or any(
        fnmatchcase(channel.casefold(), pattern.casefold())
        or name_key(channel) == name_key(pattern)
        for pattern in patterns
    )


def _numbers(value: Any, name: str) -> Iterator[tuple[str, float]]:
    if isinstance(value, (int, float, np.number)):
        number = float(value)
        yield name, number if math.isfinite(number) else math.nan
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
