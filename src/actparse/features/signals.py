"""From a frame's channels to standardised signals, with short gaps bridged.

Signals are the channels themselves and, where channels form vectors, their lengths, their places
relative to their common centre, and distances between them. Points that swap places are replaced
by the outermost one in each direction. Very wide frames are projected on their slow components.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Float32s, Float64s, Floats, Int64s, Ints
from actparse.jit import kernel, subroutine
from actparse.storage import Count, require, require_shape, require_within

CHANNEL, OUTERMOST, LENGTH, CENTRED, DISTANCE = range(5)

MOST_SIGNALS = 1024
# Numba would compile `_mean` anew for each literal.
_AXES: Any = tuple(np.arange(3))
# Deviations at which a signal is cut off, so that one glitch cannot swamp the running sums.
_FARTHEST = 100.0


class SignalTransform(NamedTuple):
    """Each row of `recipes` is a kind and two numbers that say which channels or vectors it reads.

    The first `points` of `vectors` may be points. A missing value is held for `patience` frames.
    `projection` is (components, recipes), or has no rows. `partners` pairs signals to correlate.
    """

    recipes: Int64s
    vectors: Int64s
    points: Count
    patience: Count
    centres: Float64s
    gains: Float64s
    projection: Float32s
    partners: Int64s

    def check(self, channels: int) -> None:
        """Raise `ValueError` unless the kernels stay inside their arrays."""
        recipes, vectors, count = self.recipes, len(self.vectors), len(self.recipes)
        shapes = {
            "recipes": (None, 3),
            "vectors": (None, 3),
            "centres": (count,),
            "gains": (count,),
            "projection": (None, count),
            "partners": (len(self.projection) or count,),
        }
        for name, shape in shapes.items():
            require_shape(getattr(self, name), shape, "signals")
        limits = np.array([(channels, 1), (6, 3), (vectors, 1), (vectors, 3), (vectors, vectors)])
        require_within(recipes[:, 0], 0, len(limits), "signals")
        require_within(recipes[:, 1:], 0, limits[recipes[:, 0]], "signals")
        require_within(self.vectors, -1, channels, "signals")
        require_within(self.partners, 0, len(self.partners), "signals")
        require(0 < len(self.partners) <= min(count, MOST_SIGNALS), "signals")
        require(self.points <= vectors and self.patience < 2**31, "signals")


def unscaled_signals(signals: SignalTransform, values: Floats) -> Floats:
    """(frames, recipes): the signals of a stretch of frames, before scaling and projection."""
    held, rows = nothing_held(signals, values.shape[1]), np.empty((len(values), len(signals.gains)))
    _derive_all(signals, values, held, rows)
    return rows


@kernel
def _derive_all(signals: SignalTransform, values: Floats, held: Floats, rows: Floats) -> None:
    for frame in range(len(values)):
        _derive(signals, values[frame], held, rows[frame])


def nothing_held(signals: SignalTransform, channels: int) -> Floats:
    """Before any frame: the last value of each channel and recipe, and that value's age."""
    held = np.zeros((2, channels + len(signals.recipes)))
    held[0] = np.nan
    return held


@kernel
def standardise(signals: SignalTransform, frame: Floats, held: Floats, out: Floats) -> None:
    """Write the next frame's signals to the front of `out`, which has room for every recipe."""
    _derive(signals, frame, held, out)
    for index in range(len(out)):
        value = (out[index] - signals.centres[index]) * signals.gains[index]
        out[index] = value if not abs(value) > _FARTHEST else np.sign(value) * _FARTHEST
    projection = signals.projection
    if len(projection):
        present, seen = np.zeros(len(out), np.float32), 0
        for index in range(len(out)):
            if out[index] == out[index]:
                present[index] = out[index]
                seen += 1
        for component in range(len(projection)):
            total = np.float32(0)
            for index in range(len(out)):
                total += projection[component, index] * present[index]
            out[component] = total * len(out) / seen if seen else np.nan


@subroutine
def _derive(signals: SignalTransform, frame: Floats, held: Floats, out: Floats) -> None:
    recipes, vectors, channels = signals.recipes, signals.vectors, len(frame)
    for channel in range(channels):
        _hold(held, channel, frame[channel], signals.patience)
    centre = (0.0, 0.0, 0.0)
    if signals.points >= 3:
        points, (x, y, z) = vectors[: signals.points], _AXES
        centre = (_mean(held, points, x), _mean(held, points, y), _mean(held, points, z))
    for index in range(len(recipes)):
        kind, first, second = recipes[index, 0], recipes[index, 1], recipes[index, 2]
        if kind == CHANNEL:
            out[index] = held[0, first]
        elif kind == CENTRED:
            out[index] = held[0, vectors[first, second]] - centre[second]
        elif kind == OUTERMOST:
            value, farthest, sign = np.nan, -np.inf, 1 - 2 * (first % 2)
            for point in range(signals.points):
                reach = sign * frame[vectors[point, first // 2]]
                if reach > farthest:
                    value, farthest = frame[vectors[point, second]], reach
            _hold(held, channels + index, value, signals.patience)
            out[index] = held[0, channels + index]
        else:
            total = 0.0
            for axis in range(3):
                if vectors[first, axis] >= 0:
                    value = held[0, vectors[first, axis]]
                    if kind == DISTANCE and vectors[second, axis] >= 0:
                        value -= held[0, vectors[second, axis]]
                    total += value * value
            out[index] = np.sqrt(total)


@subroutine
def _hold(held: Floats, place: int, value: float, patience: int) -> None:
    if np.isfinite(value):
        held[0, place], held[1, place] = value, 0
    elif held[1, place] < patience:
        held[1, place] += 1
    else:
        held[0, place] = np.nan


@subroutine
def _mean(held: Floats, points: Ints, axis: int) -> float:
    total, count = 0.0, 0
    for point in range(len(points)):
        channel = points[point, axis]
        if channel >= 0 and np.isfinite(held[0, channel]):
            total += held[0, channel]
            count += 1
    return total / count
