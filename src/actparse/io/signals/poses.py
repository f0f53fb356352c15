"""Pose points that the tracker did not see: those of low confidence, or at its mark for none."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Float64s, Floats, Ints

# A point is missing below these. Probabilities are cut at a half, as MediaPipe does. The peaks of
# heat maps are lower for good points too, and are cut where MMPose and MoveNet cut them.
_LEAST_CONFIDENCE = {
    **dict.fromkeys(("likelihood", "p", "prob", "probability"), 0.5),
    **dict.fromkeys(("visibility", "vis", "visible", "presence"), 0.5),
    **dict.fromkeys(("valid", "tracked", "detected", "found"), 0.5),
    **dict.fromkeys(("score", "c", "conf", "confidence"), 0.3),
}
# MediaPipe leaves these at 0 for hands and faces.
_OFTEN_UNSET = ("visibility", "vis", "presence")
# These are percentages if they reach far above 1. A `c` or a `score` that does is something else.
_MAY_BE_PERCENT = ("likelihood", "prob", "probability", "visibility", "conf", "confidence")
_MARKS = frozenset((0.0, -1.0, -999.0, -9999.0, 9999.0))
# A point that reaches a mark by a step this many times its last did not move there.
_JUMP = 10
_BLOCK_FRAMES = 1024
_MOST_SCALES = 64
# OpenPose lists x, y and a confidence for each point in turn.
_OPENPOSE_LIST = re.compile(r"(.*keypoints_2d)[_.](\d+)")
_FILLERS = {"pos", "position", "coord", "px", "pixel", "pixels", "mm"}
_QUANTITIES = re.compile(r"acc.*|gyr.*|mag.*|vel.*|speed|force|torque|moment|rot.*|quat.*|ang.*")
_BODY_PARTS = re.compile(
    r"[lr]?(nose|snout|eye|ear|head|neck|shoulder|elbow|wrist|hand|thumb|finger|hip|knee|ankle"
    r"|heel|foot|toe|paw|tail|tailbase|spine|chest|pelvis|centroid|body|pose|face|joint|marker"
    r"|point|keypoint|kpt?|landmark|lm|node)s?"
)


class _Points(NamedTuple):
    """`axes` is (points, 3), where a flat point repeats its y, and `parts` adds its confidences.

    The rest is by confidence column.
    """

    axes: Ints
    parts: Ints
    confidences: Ints
    owners: Ints
    least: Floats
    often_unset: Bools
    may_be_percent: Bools


@dataclass
class PointMemory:
    """What a source's frames have shown of how it writes points. Its filters share one.

    `scales` has, for each list of confidence columns, their highest values and whether any was
    negative.
    """

    marks: list[float] = field(default_factory=list)
    scales: dict[str, Float64s] = field(default_factory=dict)


class PointFilter:
    """Makes unseen points missing, with their confidences, in frames with these `channels`.

    It learns from the frames which marks and scales the tracker uses. So a whole recording is
    given at once, and live frames one by one. `markers` says that every x and y are a point's.
    """

    def __init__(
        self, channels: Sequence[str], *, markers: bool = False, memory: PointMemory | None = None
    ) -> None:
        self._points = _find_points(tuple(channels), markers)
        memory, confidences = memory or PointMemory(), self._points.confidences
        self._marks = memory.marks
        scales: Floats = np.zeros((2, len(confidences)))
        key = "\n".join(channels[column] for column in confidences)
        if key and (key in memory.scales or len(memory.scales) < _MOST_SCALES):
            scales = memory.scales.setdefault(key, scales)
        self._highest, self._negatives = scales
        self._recent: list[Floats] = []

    @property
    def columns(self) -> set[int]:
        """The channels that it looks at."""
        return set(self._points.parts.ravel().tolist())

    def apply(self, values: Floats, *, in_place: bool = False) -> Floats:
        """The next (frames, channels) `values`, copied if any of them are made missing."""
        points = self._points
        if not len(points.axes):
            return values
        found = [self._doubtful(values)] if len(points.confidences) else []
        if len(values) > 1 or not _MARKS.isdisjoint(values[0].tolist()):
            found.append(self._marked(values))
        self._recent = [*self._recent[-1:], values[-1:].copy()]
        if not any(len(frames) for frames, _ in found):
            return values
        values = values if in_place else values.copy()
        for frames, unseen in found:
            values[frames[:, None], points.parts[unseen]] = np.nan
        return values

    def _doubtful(self, values: Floats) -> tuple[Ints, Ints]:
        """The frames and points whose confidence is low."""
        points = self._points
        given = values.take(points.confidences, axis=1)
        if (negative := given < 0).any():
            # -1 is DeepLabCut's mark for a point that it did not find.
            given[given == -1] = 0
            self._negatives[(negative & (given != 0)).any(axis=0)] = 1
        highest = np.fmax(self._highest, np.fmax.reduce(given), out=self._highest)
        scale = np.where(highest <= 2, 1, 100 * (points.may_be_percent & (highest > 10)))
        is_unset = points.often_unset & (highest == 0)
        usable = (self._negatives == 0) & (highest <= 100) & ~is_unset
        frames, columns = _places(given < np.where(usable, points.least * scale, -np.inf))
        return frames, points.owners[columns]

    def _marked(self, values: Floats) -> tuple[Ints, Ints]:
        """The frames and points that lie at a mark which this tracker has shown to use."""
        axes = self._points.axes
        found = []
        for start in range(0, len(values), _BLOCK_FRAMES):
            block = values[start : start + _BLOCK_FRAMES]
            found.append(block.take(axes[:, 0], axis=1) == block.take(axes[:, 1], axis=1))
        frames, points = _places(np.concatenate(found))
        marks = values[frames, axes[points, 0]]
        at_mark = (values[frames, axes[points, 2]] == marks) & np.isin(marks, list(_MARKS))
        frames, points, marks = frames[at_mark], points[at_mark], marks[at_mark]
        if len(marks) and not np.isin(marks, self._marks).all():
            history = np.concatenate([*self._recent, values]) if self._recent else values
            for side in (-1, 1):
                jumps = _jumps(history, frames + len(self._recent), axes[points], marks, side)
                self._marks += np.setdiff1d(marks[jumps], self._marks).tolist()
        used = np.isin(marks, self._marks)
        return frames[used], points[used]


def _places(found: Bools) -> tuple[Ints, Ints]:
    """As `nonzero`, which is slow in two dimensions."""
    return np.divmod(np.flatnonzero(found), found.shape[1])


def _jumps(values: Floats, frames: Ints, axes: Ints, marks: Floats, side: int) -> Bools:
    """Whether each point, at its mark in its frame, is far from there one frame to this `side`."""
    near, far = (np.clip(frames + k * side, 0, len(values) - 1)[:, None] for k in (1, 2))
    with np.errstate(over="ignore", invalid="ignore"):
        offsets = np.abs(values[near, axes] - marks[:, None])
        step = np.abs(values[near, axes] - values[far, axes]).max(axis=1)
        # A point that stands exactly still is a set value, unless it is in whole pixels.
        is_tracked = offsets.min(axis=1) > np.where(step > 0, 0, 20)
        return np.asarray(is_tracked & (offsets.max(axis=1) > _JUMP * step))


@lru_cache(maxsize=256)
def _find_points(channels: tuple[str, ...], markers: bool) -> _Points:
    stems: defaultdict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(channels):
        if split := _split(name):
            stems[split[0]].setdefault(split[1], index)
    axes: list[list[int]] = []
    owned: list[list[int]] = []
    rated: list[tuple[int, int, str]] = []
    for stem, parts in stems.items():
        if not ("x" in parts and "y" in parts) or any(map(_QUANTITIES.fullmatch, stem)):
            continue
        # With no point's name before it, a `p` or a `c` may be anything.
        words = [word for word in parts if word in _LEAST_CONFIDENCE and (stem or len(word) > 1)]
        if markers or words or any(map(_BODY_PARTS.fullmatch, stem)) or "".join(stem).isdigit():
            rated += [(parts[word], len(axes), word) for word in words]
            axes.append([parts["x"], parts["y"], parts.get("z", parts["y"])])
            owned.append([*axes[-1], *(parts[word] for word in words)])
    width = max(map(len, owned), default=3)
    return _Points(
        np.array(axes, np.intp).reshape(-1, 3),
        np.array([own + own[:1] * (width - len(own)) for own in owned], np.intp),
        np.array([column for column, _, _ in rated], np.intp),
        np.array([owner for _, owner, _ in rated], np.intp),
        np.array([_LEAST_CONFIDENCE[word] for _, _, word in rated]),
        np.array([word in _OFTEN_UNSET for _, _, word in rated], bool),
        np.array([word in _MAY_BE_PERCENT for _, _, word in rated], bool),
    )


def _split(name: str) -> tuple[tuple[str, ...], str] | None:
    """The words of a point's name, and the axis or kind of confidence that the channel is.

    >>> _split("LeftWrist.X"), _split("conf12")
    ((('left', 'wrist'), 'x'), (('12',), 'conf'))
    """
    if listed := _OPENPOSE_LIST.fullmatch(name):
        point, part = divmod(int(listed[2]), 3)
        return (listed[1], str(point)), "xyc"[part]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    spaced = re.sub(r"tracking[ _]?state", "tracked", spaced)  # Kinect's: 0 if it is not.
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", spaced) if word not in _FILLERS]
    for at in reversed(range(len(words))):
        if words[at] in ("x", "y", "z") or words[at] in _LEAST_CONFIDENCE:
            return (*words[:at], *words[at + 1 :]), words[at]
    return None
