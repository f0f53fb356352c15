"""Choosing which signals to derive from the channels, and scaling them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.points import are_unordered, find_vectors
from actparse.features.scaling import robust_scaling
from actparse.features.signals import (
    CENTRED,
    CHANNEL,
    DISTANCE,
    LENGTH,
    OUTERMOST,
    SignalTransform,
    unscaled_signals,
)
from actparse.training.settings import FeatureSettings

Recipe = tuple[int, int, int]

_SAMPLE_VALUES = 8_000_000


def learn_signals(
    values: Sequence[Floats], channels: Sequence[str], unit: int, settings: FeatureSettings
) -> SignalTransform:
    """Choose and scale the signals of recordings whose finest time scale is `unit` frames."""
    vectors, points = find_vectors(channels)
    pieces = _sample(values, 8 * unit)
    recipes = _recipes(pieces, vectors, points, settings)
    count = len(recipes)
    plain = SignalTransform(
        np.array(recipes, np.int64),
        vectors,
        points,
        settings.hold_units * unit,
        np.zeros(count),
        np.ones(count),
        np.zeros((0, count), np.float32),
        _partners(recipes, vectors),
    )
    raw = [unscaled_signals(plain, piece) for piece in pieces]
    centres, gains = robust_scaling(np.concatenate(raw))
    scaled = plain._replace(centres=centres, gains=gains)
    if count <= settings.most_signals:
        return scaled
    slow = [np.nan_to_num((piece - centres) * gains).clip(-10, 10).mean(axis=0) for piece in raw]
    projection = _components(np.array(slow), settings.components)
    return scaled._replace(projection=projection, partners=np.roll(np.arange(len(projection)), 1))


def _sample(values: Sequence[Floats], length: int) -> list[Floats]:
    """Evenly spread stretches of `length` frames, few enough to bound time and memory."""
    every = 1 + sum(part.size for part in values) // _SAMPLE_VALUES
    places = [(part, start) for part in values for start in range(0, len(part), length)]
    every = max(every, len(places) // 2000)
    return [np.ascontiguousarray(part[at : at + length], float) for part, at in places[::every]]


def _recipes(
    pieces: Sequence[Floats], vectors: Ints, points: int, settings: FeatureSettings
) -> list[Recipe]:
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
    if len(vectors) <= settings.most_lengths:
        recipes += [(LENGTH, vector, 0) for vector in range(len(vectors))]
    if 2 <= points <= settings.most_distance_points:
        pairs = _varying_pairs(pieces, vectors[:points], settings.most_distances)
        recipes += [(DISTANCE, *pair) for pair in pairs]
    return recipes


def _varying_pairs(pieces: Sequence[Floats], points: Ints, most: int) -> list[tuple[int, int]]:
    """Pairs of points whose distances vary most, leaving out those that repeat another's."""
    frames = np.concatenate(pieces)
    frames = frames[:: 1 + len(frames) // 2000]
    places = np.where(points >= 0, frames[:, points], 0.0)
    pairs = list(combinations(range(len(points)), 2))
    first, second = np.array(pairs).T
    with np.errstate(all="ignore"):
        distances = np.linalg.norm(places[:, first] - places[:, second], axis=2)
        centres, gains = robust_scaling(distances)
        left = np.nan_to_num((distances - centres) * gains).clip(-5, 5) / gains
    chosen = []
    for _ in range(min(len(pairs), most)):
        best = int(np.argmax(np.square(left).sum(axis=0)))
        column = left[:, best].copy()
        if pairs[best] in chosen or not column.any():
            break
        chosen.append(pairs[best])
        left -= np.outer(column, column @ left / (column @ column))
    return chosen


def _partners(recipes: Sequence[Recipe], vectors: Ints) -> Ints:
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


def _components(rows: Floats, count: int) -> Floats:
    """Leading principal directions of centred `rows`, scaled to give the first unit variance."""
    from sklearn.utils.extmath import randomized_svd

    rows = rows[:: 1 + len(rows) // 2000]
    _, sizes, directions = randomized_svd(rows, count, n_oversamples=16, n_iter=2, random_state=0)
    spread = max(float(sizes[0]) / np.sqrt(len(rows)), 1e-6)
    return np.ascontiguousarray(directions / spread, np.float32)
