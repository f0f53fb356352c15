"""What the simple models see of each cell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils.extmath import randomized_svd

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import Segment
from actparse.features.pipeline import FeaturePipeline
from actparse.features.windows import MISSING
from actparse.training.settings import Settings, WeakSettings
from actparse.training.signals import learn_signals
from actparse.training.targets import time_unit
from actparse.training.windows import around, learn_windows

_SAMPLE_ROWS = 4000
_BLOCK_ROWS = 4096


class Embedding(NamedTuple):
    """Principal components of some features, and how near each cell is to some others.

    The `likenesses` let a linear model bend.
    """

    components: Floats
    likenesses: Floats


class CellFeatures(NamedTuple):
    """One row for each cell of all recordings. `codes` are window statistics in shuffled columns.

    `wide` embeds them all, and `narrow` those of the shortest windows.
    """

    codes: Ints
    narrow: Embedding
    wide: Embedding


def cell_features(
    recordings: Sequence[Recording], centres: Sequence[Ints], usual: float, settings: Settings
) -> CellFeatures:
    """The features at the frames `centres` of each recording. A step lasts `usual` frames."""
    pipeline, weak = _pipeline(recordings, usual, settings), settings.weak
    jobs = zip((each.values for each in recordings), centres, strict=True)
    codes = np.concatenate(parallel.apply(lambda job: pipeline.at(*job), jobs))
    is_short = _reach(pipeline.windows.table) <= weak.narrow_units * pipeline.unit
    return CellFeatures(
        codes.take(np.random.default_rng(0).permutation(pipeline.width), axis=1),
        _embedded(codes[:, np.repeat(is_short, pipeline.width // len(is_short))], weak),
        _embedded(codes, weak),
    )


def _embedded(codes: Ints, settings: WeakSettings) -> Embedding:
    sampled = slice(None, None, 1 + len(codes) // _SAMPLE_ROWS)
    centre = (sample := decoded(codes[sampled])).mean(axis=0)
    _, sizes, axes = randomized_svd(sample - centre, settings.components, n_iter=2, random_state=0)
    axes *= np.sqrt(len(sample) / max(np.square(sizes).mean(), 1e-9))
    blocks = (codes[begin : begin + _BLOCK_ROWS] for begin in range(0, len(codes), _BLOCK_ROWS))
    components = np.concatenate([(decoded(block) - centre) @ axes.T for block in blocks])
    count = min(settings.landmarks, len(sample))
    landmarks, _ = kmeans_plusplus(components[sampled], count, random_state=0, n_local_trials=1)
    distances = euclidean_distances(components, landmarks, squared=True)
    width = max(settings.landmark_width * float(np.median(distances[sampled])), 1e-6)
    likenesses = np.exp(-distances / width)
    return Embedding(components, likenesses / max(likenesses.std(axis=0).mean(), 1e-3))


def decoded(codes: Ints) -> Floats:
    """Codes as numbers, with a missing one at the centre."""
    return np.where(codes == MISSING, 0, codes).astype(np.float32)


def _pipeline(recordings: Sequence[Recording], usual: float, settings: Settings) -> FeaturePipeline:
    values, first = [each.values for each in recordings], recordings[0]
    unit = time_unit([[Segment("step", 0, round(usual))]], first.rate, settings.features)
    signals = learn_signals(values, first.channels, unit, settings.features)
    table = around(unit)
    table = table[_reach(table) <= settings.weak.wide_units * unit]
    windows = learn_windows(signals, table, values, unit)
    return FeaturePipeline(signals, windows, unit, len(first.channels))


def _reach(table: Ints) -> Ints:
    return np.abs(table[:, 1:]).max(axis=1)
