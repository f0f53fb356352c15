"""Transition state clustering (Krishnan et al. 2017), which uses no labels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.methods.mixture import Mixture
from actparse.methods.options import check_number
from actparse.methods.signals import WILD

_MOST_TIME_CLUSTERS = 3


@dataclass(frozen=True)
class TscOptions:
    """`window` and `pruning` are those of FOSAPT's section V-B."""

    window: int = 2
    pruning: float = 0.8
    components: int | None = None  # where the Dirichlet processes are cut off
    dimensions: int = 8  # principal components kept of each frame
    seed: int = 0

    def __post_init__(self) -> None:
        check_number(self, "window", 1, 30, whole=True)
        check_number(self, "pruning", 0, 1)
        check_number(self, "components", 1, 500, whole=True)
        check_number(self, "dimensions", 1, 100, whole=True)
        check_number(self, "seed", 0, 2**32 - 1, whole=True)


@dataclass(frozen=True, eq=False)
class Transitions:
    """A transition is a change of regime. Its state picks a mixture over times, and so a cluster.

    `kept[s][t]` numbers the clusters that outlived pruning from 1, and is 0 for the rest.
    """

    centre: Floats
    axes: Floats
    window: int
    regimes: Mixture
    states: Mixture
    times: Sequence[Mixture]
    kept: Sequence[Ints]

    @classmethod
    def learn(cls, signals: Sequence[Floats], components: int, options: TscOptions) -> Transitions:
        """From (frames, channels) arrays: at most `components` transition states.

        A step has more than one regime, so twice as many of those are allowed.
        """
        values = np.ma.masked_invalid(np.concatenate(signals))
        centre = values.mean(axis=0).filled(0.0)
        centred = (values - centre).filled(0.0)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, : options.dimensions]
        windows = [_windows((hold(x, centre) - centre) @ axes, options.window) for x in signals]

        def cluster(rows: Floats, most: int) -> Mixture:
            return Mixture.dirichlet_process(rows, most, options.seed)

        regimes = cluster(np.concatenate(windows), 2 * components)
        changes = [np.flatnonzero(np.diff(regimes.assign(rows))) + 1 for rows in windows]
        frames = np.concatenate(changes)
        if not len(frames):
            return cls(centre, axes, options.window, regimes, regimes, [], [])
        sources = np.repeat(np.arange(len(signals)), [len(found) for found in changes])
        seen = np.concatenate([rows[found] for rows, found in zip(windows, changes, strict=True)])
        states = cluster(seen, components)
        state_of = states.assign(seen)

        times, kept, count = [], [], 0
        for state in range(len(states)):
            when = frames[state_of == state, None].astype(float)
            times.append(cluster(when if len(when) else np.zeros((1, 1)), _MOST_TIME_CLUSTERS))
            shown = np.zeros((len(times[-1]), len(signals)), dtype=bool)
            shown[times[-1].assign(when), sources[state_of == state]] = True
            common = shown.any(axis=1) & (shown.mean(axis=1) >= options.pruning)
            kept.append(common * (count + common.cumsum()))
            count += int(common.sum())
        return cls(centre, axes, options.window, regimes, states, times, kept)

    def __len__(self) -> int:
        """The number of segment clusters: one from the start, and one after each transition."""
        return 1 + max((int(numbers.max()) for numbers in self.kept), default=0)

    def openings(self, held: Floats, first_frame: int = 0) -> Ints:
        """For each frame of a signal without gaps: the segment cluster that it opens, or 0."""
        rows = _windows((held - self.centre) @ self.axes, self.window)
        opened = np.zeros(len(rows), dtype=np.int64)
        changes = np.flatnonzero(np.diff(self.regimes.assign(rows))) + 1
        state_of = self.states.assign(rows[changes])
        for state in np.unique(state_of) if self.kept else ():
            frames = changes[state_of == state]
            opened[frames] = self.kept[state][
                self.times[state].assign(frames[:, None] + first_frame)
            ]
        return opened

    def segment_clusters(self, values: Floats) -> Ints:
        """Each frame's segment cluster: that of the latest kept transition."""
        opened = self.openings(hold(values, self.centre))
        return opened[np.maximum.accumulate(np.arange(len(opened)) * (opened > 0))]

    def to_stored(self) -> dict[str, Any]:
        """The arrays that `from_stored` takes."""
        mixtures = [self.regimes, self.states, *self.times]
        return {
            "centre": self.centre,
            "axes": self.axes,
            "window": self.window,
            "mixtures": [mixture.to_stored() for mixture in mixtures],
            "kept": list(self.kept),
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Transitions:
        """The inverse of `to_stored`."""
        centre, axes, window, kept = (stored[k] for k in ("centre", "axes", "window", "kept"))
        size, mixtures = window * axes.shape[1], stored["mixtures"]
        regimes, states = (Mixture.from_stored(arrays, size) for arrays in mixtures[:2])
        times = [Mixture.from_stored(arrays, 1) for arrays in mixtures[2:]]
        if (
            centre.shape != axes.shape[:1]
            or len(times) not in (0, len(states))
            or [numbers.shape for numbers in kept] != [(len(mixture),) for mixture in times]
            or any(numbers.dtype.kind != "i" or numbers.min() < 0 for numbers in kept)
        ):
            raise ValueError("the clusters do not fit together")
        return cls(centre, axes, int(window), regimes, states, times, kept)


def hold(values: Floats, before: Floats) -> Floats:
    """`values` with each gap filled by the channel's last value, or else by that of `before`."""
    rows = np.vstack([before, values]).clip(-WILD, WILD)
    latest = np.maximum.accumulate(np.arange(len(rows))[:, None] * np.isfinite(rows), axis=0)
    return np.take_along_axis(rows, latest, axis=0)[1:]


def _windows(states: Floats, size: int) -> Floats:
    """Each state beside the ones before it. The first state stands in for any before the start."""
    earlier = np.maximum(np.arange(len(states))[:, None] - np.arange(size), 0)
    return states[earlier].reshape(len(states), -1)
