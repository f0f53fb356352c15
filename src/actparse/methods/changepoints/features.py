"""The causal features that the sub-classifiers see, in groups of channels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.methods.signals import WILD, find_points

_GROUP_SIZE = 3
_POINTS_OF_A_BODY = 5


class Features:
    """Each channel, and its change over the last `lag` frames.

    A group is a point, or three other channels. Five or more points are taken relative to their
    centre, which is then a group of its own. Group `g` has the columns `edges[g]:edges[g + 1]`.
    """

    def __init__(self, channels: Sequence[str], lag: int) -> None:
        self.lag = lag
        points = find_points(channels)
        others = sorted(set(range(len(channels))).difference(*points))
        groups = points + [others[i : i + _GROUP_SIZE] for i in range(0, len(others), _GROUP_SIZE)]
        self._body = np.array(points) if len(points) >= _POINTS_OF_A_BODY else None
        width = len(channels)
        if self._body is not None:
            groups.append(list(range(width, width + len(points[0]))))
            width += len(points[0])
        self._order = [c + shift for group in groups for shift in (0, width) for c in group]
        self.edges = np.cumsum([0, *(2 * len(group) for group in groups)])

    def of_recording(self, values: Floats) -> Floats:
        """(frames, features). The first `lag` frames have no change, which counts as missing."""
        earlier = np.full(values.shape, np.nan)
        earlier[self.lag :] = values[: -self.lag]
        return self.of_frames(values, earlier)

    def of_frames(self, values: Floats, earlier: Floats) -> Floats:
        """The same, given the frames that came `lag` before."""
        now = self._relative(values)
        return np.hstack([now, now - self._relative(earlier)])[:, self._order]

    def _relative(self, values: Floats) -> Floats:
        values = values.clip(-WILD, WILD)
        if self._body is None:
            return values
        points = values[:, self._body]
        with np.errstate(invalid="ignore"):
            centre = np.nansum(points, axis=1) / np.isfinite(points).sum(axis=1)
        relative = np.hstack([values, centre])
        relative[:, self._body] -= centre[:, None]
        return relative
