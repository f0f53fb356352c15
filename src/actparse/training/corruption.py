"""Ways in which a signal goes wrong, far enough that no step should be read from it.

Each takes (frames, channels) values, the channels' statistics, the channels of each vector (padded
with -1) and a random generator.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from actparse.arrays import Floats, Ints
from actparse.training.augmentation import ChannelStatistics


def _rescaled(values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator) -> Floats:
    return values * _far_factor(rng)


def _stretched(
    values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator
) -> Floats:
    return channels.means + (values - channels.means) * _far_factor(rng) ** 1.5


def _moved(values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator) -> Floats:
    signs = np.sign(channels.offsets(rng, 1.0))
    return values + signs * channels.deviations * rng.uniform(1, 3)


def _noise(values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator) -> Floats:
    return channels.means + channels.deviations * rng.normal(0, rng.uniform(0.3, 1.5), values.shape)


def _rewired(values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator) -> Floats:
    count = values.shape[1]
    if count == 1:
        return _noise(values, channels, vectors, rng)
    rolled = np.roll(np.arange(count), rng.integers(1, count))
    return values[:, rolled if count < 4 or rng.random() < 0.5 else rng.permutation(count)]


def _mirrored(values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator) -> Floats:
    flipped: Ints = rng.permutation(values.shape[1])[: (values.shape[1] + 1) // 2]
    if len(vectors):
        flipped = vectors[:, rng.integers(2 + (vectors[:, 2] >= 0).any())]
    flipped, centre, changed = flipped[flipped >= 0], _pivot(channels, rng), values.copy()
    changed[:, flipped] = 2 * centre[flipped] - values[:, flipped]
    return changed


def _turned(values: Floats, channels: ChannelStatistics, vectors: Ints, rng: Generator) -> Floats:
    if not len(vectors):
        return _mirrored(values, channels, vectors, rng)
    plane = vectors[:, rng.permutation(2 + (vectors[:, 2] >= 0).any())[:2]]
    first, second = plane[(plane >= 0).all(axis=1)].T
    centre, angle = _pivot(channels, rng), rng.uniform(1, 2 * np.pi - 1)
    changed = values - centre
    turned = (changed[:, first] + 1j * changed[:, second]) * np.exp(1j * angle)
    changed[:, first], changed[:, second] = turned.real, turned.imag
    return changed + centre


def _far_factor(rng: Generator) -> float:
    """From 1.4 to 20 or their inverses, more often near the lower end, where the border lies."""
    return float(np.exp(rng.choice([-1, 1]) * np.exp(rng.uniform(np.log(1 / 3), np.log(3)))))


def _pivot(channels: ChannelStatistics, rng: Generator) -> Floats:
    """The sensor's origin, or the middle of the work."""
    return channels.means * rng.integers(2)


CORRUPTIONS = (_rescaled, _stretched, _moved, _noise, _rewired, _mirrored, _turned)
