"""What a column's name says about its role."""

from __future__ import annotations

import re

from actparse.io import times
from actparse.io.names import name_key

# The first of each is the name in our own files.
LABEL_NAMES = (
    "label",
    "labels",
    "behavior",
    "behaviour",
    "action",
    "activity",
    "annotation",
    "class",
    "gesture",
    "ground_truth",
    "truth",
    "target",
    "label_id",
    "label_name",
    "action_label",
    "activity_label",
    "activity_id",
    "class_label",
    "true_label",
)
PREDICTION_NAMES = ("prediction", "predictions", "predicted", "predicted_label", "pred")

_TIME_WORDS = {"time", "times", "timestamp", "timestamps", "stamp", "datetime"}
_PERHAPS_TIME_WORDS = {"t", "ts", "elapsed", "epoch", "date", "clock", "utc", "unix"}
_FRAME = re.compile(r"(frame|sample)s?_?(index|idx|id|number|num|no|nr|count|counter)?")
_INDEX = re.compile(r"|unnamed_\d+|level_\d+|index(_level_\d+)?|idx|sub_frame|#|(.*_)?n(ano)?secs?")
_COUNTER_WORDS = {
    *("frame", "frames", "sample", "index", "idx", "row", "line", "record", "packet", "tick"),
    *("seq", "sequence", "count", "counter", "number", "num", "no", "nr", "id", "n", "i", "step"),
}


def is_time(name: str) -> bool:
    """Whether the name can only mean time stamps, like `time` or `Timestamp (ms)`."""
    rest = [word for word in times.words(name) if not times.is_unit(word) and word != "in"]
    return "".join(rest) in _TIME_WORDS


def may_be_time(name: str) -> bool:
    """Whether a column of this name holds time stamps, provided that its values rise."""
    words = times.words(name)
    if len(words) == 1 and len(words[0]) > 1 and times.is_unit(words[0]):
        return True
    rest = {word for word in words if not times.is_unit(word)}
    return bool(rest & _TIME_WORDS) or (bool(rest) and rest <= _PERHAPS_TIME_WORDS)


def is_frame(name: str) -> bool:
    """Whether the name means frame numbers, whose jumps are dropouts."""
    return bool(_FRAME.fullmatch("_".join(times.words(name)).strip("_")))


def is_index(name: str) -> bool:
    """Whether the name, or the lack of one, can only mean row numbers."""
    return is_frame(name) or bool(_INDEX.fullmatch(name_key(name)))


def may_be_counter(name: str) -> bool:
    """Whether a column of this name counts rows, provided that its values do."""
    return bool(_COUNTER_WORDS.intersection(times.words(name)))


def is_label(name: str) -> bool:
    """Whether the name means true or predicted labels."""
    return name_key(name) in LABEL_NAMES or name_key(name) in PREDICTION_NAMES
