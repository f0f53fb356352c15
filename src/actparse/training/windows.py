"""Which windows describe a frame, and the scale of their features. Spans are in units."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.signals import SignalTransform
from actparse.features.windows import (
    BAND,
    BANDS,
    CHANGE,
    CORRELATION,
    FILTERS,
    MEAN,
    MOTION,
    SPREAD,
    Windows,
    empty_buffer,
    statistics_at,
)

Span = tuple[float, float]


def around(unit: int) -> Ints:
    """Windows on both sides of a frame, from `unit` frames to 48 times that."""
    now = (-0.5, 0.5)
    sides = _mirrored((1, 3), (3, 8), (8, 20), (20, 48))
    return _table(
        unit,
        means=[now, (-4, 4), (-16, 16), *sides],
        changes=[((0, n), (-n, 0)) for n in (1.5, 4, 10, 24)]
        + [(now, side) for side in sides[:6]]
        + [((-3, 3), (-48, 48))],
        spreads=[(-2, 2), (-6, 6), (-16, 16), *_mirrored((0, 8), (0, 24))],
        motions=[(-1.5, 1.5), (-32, 32), *_mirrored((0, 4), (0, 12))],
        textures=[(-8, 8)],
    )


def behind(unit: int) -> Ints:
    """Windows that end no later than the frame that they describe."""
    now = (-0.5, 0)
    past = [(-2, -0.5), (-4, -2), (-8, -4), (-16, -8), (-32, -16), (-64, -32)]
    table = _table(
        unit,
        means=[now, (-4, 0), (-16, 0), *past],
        changes=[(now, span) for span in past] + [(past[1], past[2]), (past[2], past[3])],
        spreads=[(-3, 0), (-8, 0), (-20, 0), (-48, 0)],
        motions=[(-1, 0), (-4, 0), (-12, 0), (-32, 0), (-12, -4)],
        textures=[(-12, 0)],
    )
    table[:, 1:] += 1
    return table


def overview(unit: int) -> Ints:
    """A few long windows behind a frame, which say what kind of signal it is in."""
    spans = {MEAN: (2, 12, 64), SPREAD: (12, 64), MOTION: (24,), CORRELATION: (64,)}
    rows = [(kind, *(1 - span * unit, 1) * 2) for kind in spans for span in spans[kind]]
    return np.array(rows, np.int64)


def _mirrored(*spans: Span) -> list[Span]:
    return [side for low, high in spans for side in ((-high, -low), (low, high))]


def _table(
    unit: int,
    *,
    means: Sequence[Span],
    changes: Sequence[tuple[Span, Span]],
    spreads: Sequence[Span],
    motions: Sequence[Span],
    textures: Sequence[Span],
) -> Ints:
    def frames(span: Span) -> tuple[int, int]:
        low, high = (int(np.ceil(edge * unit)) for edge in span)
        return min(low, high - 1), high

    kinds = [(MEAN, means), (SPREAD, spreads), (MOTION, motions), (CORRELATION, textures)]
    kinds += [(BAND + band, textures) for band in range(BANDS)]
    rows = [(kind, *frames(span), *frames(span)) for kind, spans in kinds for span in spans]
    rows += [(CHANGE, *frames(first), *frames(second)) for first, second in changes]
    return np.array(rows, np.int64)


def learn_windows(
    signals: SignalTransform, table: Ints, values: Sequence[Floats], unit: int
) -> Windows:
    """Scale the features of `table` by what they are on a sample of the recordings."""
    count = len(table) * len(signals.partners)
    # The bands reach from the frame rate down to changes that push several units.
    smoothing = 1 / np.geomspace(1.5, max(12.0, 2.0 * unit), FILTERS)
    windows = Windows(table, smoothing, np.zeros(count, np.float32), np.ones(count, np.float32))
    every = 1 + sum(map(len, values)) // 1500
    sample = []
    for part in values:
        frames = np.arange(min(every, len(part)) // 2, len(part), every)
        rows = np.empty((len(frames), count), np.float32)
        buffer = empty_buffer(signals, windows, part.shape[1])
        statistics_at(signals, windows, buffer, np.ascontiguousarray(part, float), frames, rows)
        sample.append(rows)
    known = np.ma.masked_invalid(np.concatenate(sample))
    spreads = known.std(axis=0).filled(1.0)
    return windows._replace(
        centres=known.mean(axis=0).filled(0.0).astype(np.float32),
        gains=(1 / np.maximum(spreads, 1e-4)).astype(np.float32),
    )
