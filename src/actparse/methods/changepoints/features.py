"""The causal features that the sub-classifiers see, in groups of channels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats, Int64s, Ints
from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE
from actparse.methods.channels import clip_glitches
from actparse.storage import require, require_shape, require_within

_GROUP_SIZE = 3  # channels that are not points are grouped as if they were points in space
_POINTS_OF_A_BODY = 5  # fewer are hands or tools, whose positions on the bench are what matters


@dataclass(frozen=True, eq=False)
class GroupedFeatures:
    """Each of the `channel_count` channels, and its change over the last `change_frames`.

    A group is one of the `points`, which are (points, axes) of channels, or three other channels.
    A body's points are taken relative to their centre, which is then a group of its own.
    """

    channel_count: int
    points: Ints
    change_frames: int

    def __post_init__(self) -> None:
        require(1 <= self.change_frames <= MAX_TABLE, "frames of a change")
        require_shape(self.points, (None, None), "points")
        require_within(self.points, 0, self.channel_count, "points")

    @cached_property
    def edges(self) -> Int64s:
        """Group `g` has the features `edges[g]:edges[g + 1]`."""
        return np.cumsum([0, *(2 * len(group) for group in self._groups)])

    def of_recording(self, values: Floats) -> Floats:
        """(frames, features). The first `change_frames` have no change, which counts as missing."""
        earlier = np.full(values.shape, np.nan)
        earlier[self.change_frames :] = values[: -self.change_frames]
        return self.of_frames(values, earlier)

    def of_frames(self, values: Floats, earlier: Floats) -> Floats:
        """The same, given the frames that came `change_frames` before."""
        now = self._relative(values)
        return np.hstack([now, now - self._relative(earlier)])[:, self._order]

    @property
    def _is_body(self) -> bool:
        return len(self.points) >= _POINTS_OF_A_BODY

    @cached_property
    def _groups(self) -> list[list[int]]:
        """The columns of `_relative` in each group."""
        points, count = self.points.tolist(), self.channel_count
        others = sorted(set(range(count)).difference(*points))
        groups = points + [others[i : i + _GROUP_SIZE] for i in range(0, len(others), _GROUP_SIZE)]
        return [*groups, list(range(count, count + len(points[0])))] if self._is_body else groups

    @cached_property
    def _order(self) -> Ints:
        """Puts each group's changes right after its values."""
        shifts = 0, sum(map(len, self._groups))
        return np.array([c + shift for group in self._groups for shift in shifts for c in group])

    def _relative(self, values: Floats) -> Floats:
        values = clip_glitches(values)
        if not self._is_body:
            return values
        positions = values[:, self.points]
        with np.errstate(invalid="ignore"):
            centre = np.nansum(positions, axis=1) / np.isfinite(positions).sum(axis=1)
        relative = np.hstack([values, centre])
        relative[:, self.points] -= centre[:, None]
        return relative
