"""Statistics of signals over windows, from running sums, as one byte each.

One kernel serves whole recordings and live streams: it takes frames one at a time into a ring of
cumulative sums, and describes a frame as soon as its windows are complete. Live windows end at the
frame itself.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.signals import Signals, nothing_held, standardise
from actparse.jit import kernel

MISSING = -128

# The running sums. A window of the kind MOTION or higher is the mean of that sum.
COUNT, MEAN, SPREAD, CORRELATION, MOTION, BAND = range(6)
CHANGE = -1
_BANDS = 4
SUMS = BAND + _BANDS
FILTERS = _BANDS + 1

Span = tuple[float, float]


class Windows(NamedTuple):
    """Each row of `table` is a kind and two spans of frames, counted from the frame described.

    Only a change, the first span's mean less the second's, uses both. `smoothing` holds the rates
    of the low-pass filters between which the frequency bands lie. `centres` and `gains` scale the
    (windows x signals) features.
    """

    table: Ints
    smoothing: Floats
    centres: Floats
    gains: Floats


class Memory(NamedTuple):
    """All that is kept of past frames. `position[0]` counts them."""

    position: Ints
    held: Floats
    filters: Floats
    sums: Floats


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
    kinds += [(BAND + band, textures) for band in range(_BANDS)]
    rows = [(kind, *frames(span), *frames(span)) for kind, spans in kinds for span in spans]
    rows += [(CHANGE, *frames(first), *frames(second)) for first, second in changes]
    return np.array(rows, np.int64)


def learn_windows(signals: Signals, table: Ints, values: Sequence[Floats], unit: int) -> Windows:
    """Scale the features of `table` by what they are on a sample of the recordings."""
    count = len(table) * len(signals.partners)
    # The bands reach from the frame rate down to changes that take several units.
    smoothing = 1 / np.geomspace(1.5, max(12.0, 2.0 * unit), FILTERS)
    windows = Windows(table, smoothing, np.zeros(count, np.float32), np.ones(count, np.float32))
    every = 1 + sum(map(len, values)) // 1500
    sample = []
    for part in values:
        frames = np.arange(min(every, len(part)) // 2, len(part), every)
        rows = np.empty((len(frames), count), np.float32)
        memory = fresh_memory(signals, windows, part.shape[1])
        _statistics_at(signals, windows, memory, np.ascontiguousarray(part, float), frames, rows)
        sample.append(rows)
    known = np.ma.masked_invalid(np.concatenate(sample))
    spreads = known.std(axis=0).filled(1.0)
    return windows._replace(
        centres=known.mean(axis=0).filled(0.0).astype(np.float32),
        gains=(1 / np.maximum(spreads, 1e-4)).astype(np.float32),
    )


def fresh_memory(signals: Signals, windows: Windows, channels: int) -> Memory:
    """The memory before the first frame."""
    spans, count = windows.table[:, 1:], len(signals.partners)
    return Memory(
        np.zeros(1, np.int64),
        nothing_held(signals, channels),
        np.full((len(windows.smoothing) + 1, count), np.nan),
        np.zeros((int(spans.max() - spans.min()) + 2, SUMS, count)),
    )


@kernel
def describe(
    signals: Signals, windows: Windows, memory: Memory, values: Floats, frames: Ints, codes: Ints
) -> None:
    """Write the features of the rising `frames` of the recording `values` to the rows of `codes`.

    A later call with the same memory goes on with later frames.
    """
    features = np.empty((1, codes.shape[1]), np.float32)
    for row in range(len(frames)):
        _statistics_at(signals, windows, memory, values, frames[row : row + 1], features)
        encode(windows, features[0], codes[row])


@kernel
def _statistics_at(
    signals: Signals, windows: Windows, memory: Memory, values: Floats, frames: Ints, rows: Floats
) -> None:
    ahead = 1
    for window in range(len(windows.table)):
        ahead = max(ahead, windows.table[window, 2], windows.table[window, 4])
    for row in range(len(frames)):
        while memory.position[0] < min(frames[row] + ahead, len(values)):
            take(signals, windows, memory, values[memory.position[0]])
        statistics(signals, windows, memory, frames[row], rows[row])


@kernel
def take(signals: Signals, windows: Windows, memory: Memory, frame: Floats) -> None:
    """Add one frame to the running sums."""
    now = np.empty(len(signals.gains))
    standardise(signals, frame, memory.held, now)
    filters, ring, position = memory.filters, memory.sums, memory.position[0]
    before, after = ring[position % len(ring)], ring[(position + 1) % len(ring)]
    memory.position[0] += 1
    for signal in range(len(signals.partners)):
        value, partner = now[signal], now[signals.partners[signal]]
        if value != value:
            for kind in range(SUMS):
                after[kind, signal] = before[kind, signal]
            filters[0, signal] = np.nan
            continue
        if filters[0, signal] != filters[0, signal]:
            for band in range(len(filters)):
                filters[band, signal] = value
        after[COUNT, signal] = before[COUNT, signal] + 1
        after[MEAN, signal] = before[MEAN, signal] + value
        after[SPREAD, signal] = before[SPREAD, signal] + value * value
        product = value * partner if partner == partner else 0.0
        after[CORRELATION, signal] = before[CORRELATION, signal] + product
        after[MOTION, signal] = before[MOTION, signal] + abs(value - filters[0, signal])
        filters[0, signal] = value
        for band in range(1, len(filters)):
            lag = filters[band - 1, signal] - filters[band, signal]
            filters[band, signal] += windows.smoothing[band - 1] * lag
        for band in range(_BANDS):
            passed = abs(filters[band + 1, signal] - filters[band + 2, signal])
            after[BAND + band, signal] = before[BAND + band, signal] + passed


@kernel
def statistics(signals: Signals, windows: Windows, memory: Memory, frame: int, out: Floats) -> None:
    """The unscaled features of `frame`. A window in which a signal is missing gives NaN."""
    table, sums, count = windows.table, memory.sums, len(signals.partners)
    for window in range(len(table)):
        kind, row = table[window, 0], out[window * count : (window + 1) * count]
        low, high = _ends(memory, frame + table[window, 1], frame + table[window, 2])
        first, last = sums[low], sums[high]
        summed = MEAN if kind < MOTION else kind
        for signal in range(count):
            seen = last[COUNT, signal] - first[COUNT, signal]
            row[signal] = (last[summed, signal] - first[summed, signal]) / seen
        if kind >= MOTION:
            for signal in range(count):
                row[signal] = np.sqrt(abs(row[signal]))
        elif kind == CHANGE:
            low, high = _ends(memory, frame + table[window, 3], frame + table[window, 4])
            first, last = sums[low], sums[high]
            for signal in range(count):
                seen = last[COUNT, signal] - first[COUNT, signal]
                row[signal] -= (last[MEAN, signal] - first[MEAN, signal]) / seen
        elif kind == SPREAD:
            for signal in range(count):
                row[signal] = np.sqrt(np.sqrt(abs(_moment(first, last, SPREAD, signal, signal))))
        elif kind == CORRELATION:
            for signal in range(count):
                other = signals.partners[signal]
                scale = _moment(first, last, SPREAD, signal, signal)
                scale *= _moment(first, last, SPREAD, other, other)
                shared = _moment(first, last, CORRELATION, signal, other) / np.sqrt(
                    abs(scale) + 1e-8
                )
                row[signal] = np.sign(shared) if abs(shared) > 1 else shared


@kernel
def _ends(memory: Memory, start: int, end: int) -> tuple[int, int]:
    """Where a span lies in the ring. One that leaves the recording keeps its nearest frame."""
    position, size = memory.position[0], len(memory.sums)
    return min(max(start, 0), position - 1) % size, min(max(end, 1), position) % size


@kernel
def _moment(first: Floats, last: Floats, kind: int, signal: int, other: int) -> float:
    """The covariance of two signals between two rows of sums, whose products are under `kind`."""
    seen = last[COUNT, signal] - first[COUNT, signal]
    mean = (last[MEAN, signal] - first[MEAN, signal]) / seen
    others = (last[MEAN, other] - first[MEAN, other]) / (last[COUNT, other] - first[COUNT, other])
    return (last[kind, signal] - first[kind, signal]) / seen - mean * others


@kernel
def encode(windows: Windows, features: Floats, codes: Ints) -> None:
    """Squeeze features into -127 to 127, finely near their centres."""
    centres, gains = windows.centres, windows.gains
    for index in range(len(features)):
        scaled = (features[index] - centres[index]) * gains[index]
        code = np.rint(np.float32(127) * scaled / (np.float32(2) + abs(scaled)))
        codes[index] = np.int32(code if code == code else np.float32(MISSING))
