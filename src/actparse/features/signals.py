"""From a frame's channels to standardised signals, with short gaps bridged.

Signals are the channels themselves and, where channels form vectors, their lengths, their places
relative to their common centre, and distances between them. Points that swap places are replaced
by the outermost one in each direction. Very wide frames are projected on their slow components.
"""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.points import are_unordered, find_vectors
from actparse.jit import kernel

CHANNEL, OUTERMOST, LENGTH, CENTRED, DISTANCE = range(5)

MOST_SIGNALS = 160
_COMPONENTS = 48
_MOST_DISTANCES = 24
_SAMPLE_VALUES = 8_000_000
_FARTHEST = 100.0


class Signals(NamedTuple):
    """Each row of `recipes` is a kind and two numbers that say which channels or vectors it reads.

    The first `points` of `vectors` may be points. A missing value is held for `patience` frames.
    `projection` is (components, recipes), or has no rows. `partners` pairs signals to correlate.
    """

    recipes: Ints
    vectors: Ints
    points: int
    patience: int
    centres: Floats
    gains: Floats
    projection: Floats
    partners: Ints


def learn_signals(values: Sequence[Floats], channels: Sequence[str], unit: int) -> Signals:
    """Choose and scale the signals of recordings whose finest time scale is `unit` frames."""
    vectors, points = find_vectors(channels)
    pieces = _sample(values, 8 * unit)
    recipes = _recipes(pieces, vectors, points)
    count = len(recipes)
    plain = Signals(
        np.array(recipes, np.int64),
        vectors,
        points,
        8 * unit,
        np.zeros(count),
        np.ones(count),
        np.zeros((0, count), np.float32),
        _partners(recipes, vectors),
    )
    raw = [_unscaled(plain, piece) for piece in pieces]
    centres, gains = _scaling(np.concatenate(raw))
    scaled = plain._replace(centres=centres, gains=gains)
    if count <= MOST_SIGNALS:
        return scaled
    slow = [np.nan_to_num((piece - centres) * gains).clip(-10, 10).mean(axis=0) for piece in raw]
    projection = _components(np.array(slow))
    return scaled._replace(projection=projection, partners=np.roll(np.arange(len(projection)), 1))


def _sample(values: Sequence[Floats], length: int) -> list[Floats]:
    """Evenly spread stretches of `length` frames, few enough to bound time and memory."""
    every = 1 + sum(part.size for part in values) // _SAMPLE_VALUES
    places = [(part, start) for part in values for start in range(0, len(part), length)]
    every = max(every, len(places) // 2000)
    return [np.ascontiguousarray(part[at : at + length], float) for part, at in places[::every]]


def _recipes(pieces: Sequence[Floats], vectors: Ints, points: int) -> list[tuple[int, int, int]]:
    channels = range(pieces[0].shape[1])
    if are_unordered(vectors[:points], pieces):
        axes = range(int((vectors[0] >= 0).sum()))
        outermost = product(range(2 * len(axes)), axes)
        others = sorted(set(channels) - set(vectors[:points].ravel()))
        return [(OUTERMOST, side, axis) for side, axis in outermost] + [
            (CHANNEL, c, 0) for c in others
        ]
    recipes = [(CHANNEL, channel, 0) for channel in channels]
    if points >= 3:
        present = np.argwhere(vectors[:points] >= 0).tolist()
        recipes += [(CENTRED, p, axis) for p, axis in present]
    if len(vectors) <= 12:
        recipes += [(LENGTH, vector, 0) for vector in range(len(vectors))]
    if 2 <= points <= 64:
        recipes += [(DISTANCE, *pair) for pair in _telling_pairs(pieces, vectors[:points])]
    return recipes


def _telling_pairs(pieces: Sequence[Floats], points: Ints) -> list[tuple[int, int]]:
    """Pairs of points whose distances vary most, leaving out those that repeat another's."""
    frames = np.concatenate(pieces)
    frames = frames[:: 1 + len(frames) // 2000]
    places = np.where(points >= 0, frames[:, points], 0.0)
    pairs = list(combinations(range(len(points)), 2))
    first, second = np.array(pairs).T
    with np.errstate(all="ignore"):
        distances = np.linalg.norm(places[:, first] - places[:, second], axis=2)
        centres, gains = _scaling(distances)
        left = np.nan_to_num((distances - centres) * gains).clip(-5, 5) / gains
    chosen = []
    for _ in range(min(len(pairs), _MOST_DISTANCES)):
        best = int(np.argmax(np.square(left).sum(axis=0)))
        column = left[:, best].copy()
        if pairs[best] in chosen or not column.any():
            break
        chosen.append(pairs[best])
        left -= np.outer(column, column @ left / (column @ column))
    return chosen


def _partners(recipes: Sequence[tuple[int, int, int]], vectors: Ints) -> Ints:
    """The next axis of the same vector, or else the neighbouring signal."""
    partners = np.roll(np.arange(len(recipes)), 1)
    places = {recipe: place for place, recipe in enumerate(recipes)}
    for vector, members in enumerate(vectors):
        axes = members[members >= 0].tolist()
        as_channels = [(CHANNEL, channel, 0) for channel in axes]
        for group in (as_channels, [(CENTRED, vector, axis) for axis in range(len(axes))]):
            if group[0] in places:
                found = [places[recipe] for recipe in group]
                partners[found] = np.roll(found, 1)
    return partners


def _scaling(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's centre and inverse spread, unmoved by a few wild values."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)  # Columns that are missing throughout.
        ordered = np.sort(np.where(np.isfinite(rows), rows, np.nan), axis=0)
        last = np.maximum(np.isfinite(ordered).sum(axis=0) - 1, 0)
        low, high = (
            ordered[np.rint(last * at).astype(int), np.arange(len(last))] for at in (0.005, 0.995)
        )
        tame = np.where(high > low, ordered.clip(low, high), ordered)
        centres, spreads = np.nanmean(tame, axis=0), np.nanstd(tame, axis=0)
        varies = np.isfinite(spreads) & (spreads > 1e-12 * np.abs(centres))
        return np.nan_to_num(centres), np.where(varies, 1 / spreads, 1.0)


def _components(rows: Floats) -> Floats:
    """Leading principal directions of `rows`, scaled so that the first has unit variance."""
    rows = rows[:: 1 + len(rows) // 2000]
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], _COMPONENTS + 16))
    for _ in range(3):
        basis = np.linalg.qr(rows.T @ (rows @ basis))[0]
    _, sizes, turn = np.linalg.svd(rows @ basis, full_matrices=False)
    spread = max(float(sizes[0]) / np.sqrt(len(rows)), 1e-6)
    return np.ascontiguousarray((turn @ basis.T)[:_COMPONENTS] / spread, np.float32)


def _unscaled(signals: Signals, values: Floats) -> Floats:
    held, rows = nothing_held(signals, values.shape[1]), np.empty((len(values), len(signals.gains)))
    _follow_all(signals, values, held, rows)
    return rows


def nothing_held(signals: Signals, channels: int) -> Floats:
    """The memory of `follow`: the last value of each channel and recipe, and that value's age."""
    held = np.zeros((2, channels + len(signals.recipes)))
    held[0] = np.nan
    return held


@kernel
def _follow_all(signals: Signals, values: Floats, held: Floats, rows: Floats) -> None:
    for frame in range(len(values)):
        _follow(signals, values[frame], held, rows[frame])


@kernel
def standardise(signals: Signals, frame: Floats, held: Floats, out: Floats) -> None:
    """Write the next frame's signals to the front of `out`, which has room for every recipe."""
    _follow(signals, frame, held, out)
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


@kernel
def _follow(signals: Signals, frame: Floats, held: Floats, out: Floats) -> None:
    recipes, vectors, channels = signals.recipes, signals.vectors, len(frame)
    for channel in range(channels):
        _hold(held, channel, frame[channel], signals.patience)
    centre = (0.0, 0.0, 0.0)
    if signals.points >= 3:
        points = vectors[: signals.points]
        centre = (_mean(held, points, 0), _mean(held, points, 1), _mean(held, points, 2))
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


@kernel
def _hold(held: Floats, place: int, value: float, patience: int) -> None:
    if np.isfinite(value):
        held[0, place], held[1, place] = value, 0
    elif held[1, place] < patience:
        held[1, place] += 1
    else:
        held[0, place] = np.nan


@kernel
def _mean(held: Floats, points: Ints, axis: int) -> float:
    total, count = 0.0, 0
    for point in range(len(points)):
        channel = points[point, axis]
        if channel >= 0 and np.isfinite(held[0, channel]):
            total += held[0, channel]
            count += 1
    return total / count
