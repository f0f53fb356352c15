"""From frames to regimes, transitions and segment clusters, none of which needs a later frame."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.runs import equal_runs
from actparse.methods.channels import clip_glitches
from actparse.methods.mixture import Mixture
from actparse.storage import require, require_shape, require_within


@dataclass(frozen=True, eq=False)
class StateSpace:
    """A frame's state is the principal components of its latest `window` frames."""

    centre: Floats  # (channels,)
    axes: Floats  # (channels, components)
    window: int

    def __post_init__(self) -> None:
        require(self.window >= 1, "window")
        require_shape(self.centre, (None,), "centre")
        require_shape(self.axes, (len(self.centre), None), "principal axes")

    def states(self, filled: Floats) -> Floats:
        """(frames, window x components) of a signal without gaps. Its first frame is repeated."""
        projected = (filled - self.centre) @ self.axes
        earlier = np.maximum(np.arange(len(filled))[:, None] - np.arange(self.window), 0)
        return projected[earlier].reshape(len(filled), -1)


@dataclass(frozen=True, eq=False)
class TransitionClusters:
    """A transition is a change of regime. It is clustered by its state, and then by its frame.

    Segment cluster 0 begins with the recording, and each other one with a kept transition cluster.
    """

    space: StateSpace
    regimes: Mixture  # of all states
    by_state: Mixture  # of the states at transitions
    by_time: Sequence[Mixture]  # of the transitions' frames, for each component of `by_state`
    opens: Sequence[Ints]  # the segment cluster of each component of those, or 0 if it was pruned

    def __post_init__(self) -> None:
        for mixture in (self.regimes, self.by_state):
            mixture.check(self.space.window * self.space.axes.shape[1])
        require(len(self.by_time) in (0, len(self.by_state)), "clusters")
        for mixture, numbers in zip(self.by_time, self.opens, strict=True):
            mixture.check(1)
            require_shape(numbers, (len(mixture),), "clusters")
            require_within(numbers, 0, np.inf, "clusters")

    def __len__(self) -> int:
        """The number of segment clusters."""
        return 1 + max((int(numbers.max()) for numbers in self.opens), default=0)

    def opened(self, filled: Floats, first_frame: int = 0) -> Ints:
        """For each frame of a signal without gaps: the segment cluster that it opens, or 0."""
        states = self.space.states(filled)
        opened = np.zeros(len(states), dtype=np.int64)
        transitions = transition_frames(self.regimes, states)
        if not (len(transitions) and self.opens):
            return opened
        components = self.by_state.assign(states[transitions])
        for component in np.unique(components):
            frames = transitions[components == component]
            times = self.by_time[component].assign(frames[:, None] + first_frame)
            opened[frames] = self.opens[component][times]
        return opened

    def segment_clusters(self, values: Floats) -> Ints:
        """Each frame's segment cluster: that of the latest kept transition."""
        opened = self.opened(forward_fill(values, self.space.centre))
        return opened[np.maximum.accumulate(np.arange(len(opened)) * (opened > 0))]


def transition_frames(regimes: Mixture, states: Floats) -> Ints:
    """The frames whose regime is not that of the frame before."""
    return equal_runs(regimes.assign(states))[1:, 0]


def forward_fill(values: Floats, before: Floats) -> Floats:
    """`values` with each gap filled by the channel's last value, or else by that of `before`."""
    rows = clip_glitches(np.vstack([before, values]))
    latest = np.maximum.accumulate(np.arange(len(rows))[:, None] * np.isfinite(rows), axis=0)
    return np.take_along_axis(rows, latest, axis=0)[1:]
