"""Preparing channels for the methods: outliers, scaling, and which channels are points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.points import find_vectors
from actparse.storage import require, require_shape

_LARGEST_VALUE = 1e30  # its square, and any sum of such squares, is still finite
_MOST_DEVIATIONS = 100.0  # past any real movement, so that only a sensor's glitch is cut


def clip_glitches(values: Floats) -> Floats:
    """`values` without magnitudes that would overflow when squared."""
    return values.clip(-_LARGEST_VALUE, _LARGEST_VALUE)


class Scaling(NamedTuple):
    """Standardises columns: each has its `centre` taken off and is divided by its `spread`."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, rows: Floats) -> Scaling:
        """The means and standard deviations of `rows`. A constant or empty column is not scaled."""
        measured = np.ma.masked_invalid(rows)
        spread = measured.std(axis=0).filled(0.0)
        return cls(measured.mean(axis=0).filled(0.0), np.where(spread > 1e-12, spread, 1.0))

    def apply(self, rows: Floats) -> Floats:
        """Missing values stay missing, and one glitch cannot swamp a sum."""
        scaled = (clip_glitches(rows) - self.centre) / self.spread
        return scaled.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def check(self, columns: int) -> None:
        """Refuse stored values that are not a scaling of so many columns."""
        require_shape(self.centre, (columns,), "centres")
        require(self.spread.shape == (columns,) and (self.spread > 0).all(), "spreads")


def point_columns(channels: Sequence[str]) -> Ints:
    """(points, axes): the channels of the points that have most axes, so that all are alike.

    >>> point_columns(["hand_x", "hand_y", "force", "acc1", "acc2"]).tolist()
    [[0, 1]]
    """
    vectors, point_count = find_vectors(channels)
    axes = (vectors[:point_count] >= 0).sum(axis=1)
    most = axes.max(initial=0)
    return vectors[:point_count][axes == most, :most]
