"""What a column's name says about its role."""

from __future__ import annotations

import re
from functools import lru_cache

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

_TIME_WORDS = {"time", "times", "timestamp", "timestamps", "stamp", "datetime", "sampletimefine"}
_PERHAPS_TIME_WORDS = {"t", "ts", "elapsed", "epoch", "date", "clock", "utc", "unix"}
_NUMBER = "index|idx|id|number|num|no|nr"
_FRAME = re.compile(
    rf"((video|image|img|cam|camera)_?)?frames?_?({_NUMBER}|count|counter|n)?"
    rf"|samples?_?({_NUMBER}|count|counter)?|(n|num|i)_?frame|f_?num"
)
_PACKET = re.compile(
    rf"(.*_)?(packet|pkt|seq|sequence)_?({_NUMBER}|count|counter|cnt)?"
    rf"|(msg|message|sample)_?(count|counter|cnt)|(msg|message)_?({_NUMBER})|counter"
)
_CALENDAR_WORDS = {"year", "month", "day", "hour", "minute", "second", "millisecond", "nano"}
_CLOCK_WORDS = {"utc", "gps", "sample", "fine", "coarse", "valid", "of", "week", "device", "system"}
# Whose a row can be. Subjects never follow each other within one recording, while tracks do.
_IDENTITY_WORDS = {
    "subject": "subject|subj|participant|individual|identity|patient|animal|person"
    "|mouse|rat|fish|fly|bird|cow|pig|sheep|horse|dog|monkey",
    "track": "track|tracklet|tracking|tracker|particle|trajectory",
    "other": "id|pid|name|worker|operator|user|actor|player|body|skeleton|pose|face|object"
    "|instance|tag",
    "part": "landmark|keypoint|kp|joint|node|marker|point|body_?part|part|hand|handedness|side"
    "|sensor|device|imu|channel|variable|signal|axis|coords?",
    "recording": "recording|observation|video|video_path|file|file_path|clip",
    "episode": "trial|session|take|episode|run|demo",
}
_IDENTITY = re.compile(
    "(?:{})s?(?:_?(?P<suffix>{}|name))?".format(
        "|".join(f"(?P<{kind}>{words})" for kind, words in _IDENTITY_WORDS.items()), _NUMBER
    )
)
_NEVER_MEASURED = ("subject", "subj", "participant", "individual", "identity", "track", "id")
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


@lru_cache(maxsize=2**16)
def is_frame(name: str) -> bool:
    """Whether the name means frame numbers, whose jumps are dropouts."""
    return bool(_FRAME.fullmatch(_joined(name)))


def counts_from_zero(name: str) -> bool:
    """Whether frame numbers of this name surely begin at 0, so that a first 1 is late."""
    return _joined(name) == "frame_idx"


@lru_cache(maxsize=2**16)
def is_packet(name: str) -> bool:
    """Whether the name means a device's running count of what it sent."""
    return bool(_PACKET.fullmatch(_joined(name)))


def is_clock_part(name: str) -> bool:
    """Whether the name means a field of a date or of a device's clock, like `UTC_Year`."""
    words = set(times.words(name))
    known = words <= _CALENDAR_WORDS | _CLOCK_WORDS | _TIME_WORDS
    return known and bool(words & {*_CALENDAR_WORDS, *_TIME_WORDS, "utc"})


@lru_cache(maxsize=2**16)
def identity_kind(name: str) -> str | None:
    """The kind of owner that a column of this name would give for each row.

    Any other `id` is of the kind `unknown`, and counts only if it tells rows of one moment apart.

    >>> [identity_kind(name) for name in ("Animal ID", "landmark", "goat_id", "track_score")]
    ['subject', 'part', 'unknown', None]
    """
    if found := _IDENTITY.fullmatch(_joined(name)):
        return next(kind for kind in _IDENTITY_WORDS if found[kind])
    is_taken = is_frame(name) or is_packet(name) or is_label(name)
    return "unknown" if times.words(name)[-1] == "id" and not is_taken else None


def identity_noun(name: str) -> str:
    """What a column of owners numbers: `person` for `PersonID`."""
    found = _IDENTITY.fullmatch(_joined(name))
    return next(filter(None, found.groups())) if found else name_key(name).removesuffix("_id")


def is_identity_number(name: str) -> bool:
    """Whether numbers under this name are identities. Those under `person` may be a count."""
    found = _IDENTITY.fullmatch(_joined(name))
    return bool(found and (found["suffix"] or identity_noun(name) in _NEVER_MEASURED))


def is_bookkeeping(name: str) -> bool:
    """Whether the name means an identity or a part of a date, and so no measurement."""
    return is_clock_part(name) or is_identity_number(name)


@lru_cache(maxsize=2**16)
def may_describe_rows(name: str) -> bool:
    """False for the names of most channels, which then need no further test."""
    tests = (is_index, is_time, may_be_time, may_be_counter, is_packet, is_bookkeeping)
    return any(test(name) for test in tests)


def is_index(name: str) -> bool:
    """Whether the name, or the lack of one, can only mean row numbers."""
    return is_frame(name) or bool(_INDEX.fullmatch(name_key(name)))


def may_be_counter(name: str) -> bool:
    """Whether a column of this name counts rows, provided that its values do."""
    words = times.words(name)
    is_axis = words[-1] in ("x", "y", "z")
    return is_packet(name) or (not is_axis and bool(_COUNTER_WORDS.intersection(words)))


def is_label(name: str) -> bool:
    """Whether the name means true or predicted labels."""
    return name_key(name) in LABEL_NAMES or name_key(name) in PREDICTION_NAMES


def _joined(name: str) -> str:
    return "_".join(times.words(name)).strip("_")
