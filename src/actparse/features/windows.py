"""Statistics of signals over windows, from running sums, as one byte each.

One kernel serves whole recordings and live streams: it takes frames one at a time into a ring of
cumulative sums, and describes a frame as soon as its windows are complete. Live windows end at the
frame itself.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Float32s, Float64s, Floats, Int64s, Ints
from actparse.features.signals import SignalTransform, nothing_held, standardise
from actparse.jit import kernel, subroutine
from actparse.storage import require, require_shape, require_within

MISSING = -128

# The running sums. A window of the kind MOTION or higher is the mean of that sum.
COUNT, MEAN, SPREAD, CORRELATION, MOTION, BAND = range(6)
CHANGE = -1
BANDS = 4
SUMS = BAND + BANDS
FILTERS = BANDS + 1


class Windows(NamedTuple):
    """Each row of `table` is a kind and two spans of frames, counted from the frame described.

    Only a change, the first span's mean less the second's, uses both. `smoothing` holds the rates
    of the low-pass filters between which the frequency bands lie. `centres` and `gains` scale the
    (windows x signals) features.
    """

    table: Int64s
    smoothing: Float64s
    centres: Float32s
    gains: Float32s

    def check(self, signals: int, reach: int) -> None:
        """Raise `ValueError` unless these are windows of so many signals, within `reach` frames."""
        require_shape(self.table, (None, 5), "windows")
        require(len(self.table), "windows")
        require_within(self.table[:, 0], CHANGE, SUMS, "windows")
        require_within(self.table[:, 1:], -reach, reach, "windows")
        require_shape(self.smoothing, (FILTERS,), "windows")
        for scaling in (self.centres, self.gains):
            require_shape(scaling, (len(self.table) * signals,), "windows")


class WindowBuffer(NamedTuple):
    """All that is kept of past frames. `position[0]` counts them."""

    position: Int64s
    held: Float64s
    filters: Float64s
    sums: Float64s


def empty_buffer(signals: SignalTransform, windows: Windows, channels: int) -> WindowBuffer:
    """The buffer before the first frame."""
    spans, count = windows.table[:, 1:], len(signals.partners)
    return WindowBuffer(
        np.zeros(1, np.int64),
        nothing_held(signals, channels),
        np.full((len(windows.smoothing) + 1, count), np.nan),
        np.zeros((int(spans.max() - spans.min()) + 2, SUMS, count)),
    )


@kernel
def describe(
    signals: SignalTransform,
    windows: Windows,
    buffer: WindowBuffer,
    values: Floats,
    frames: Ints,
    codes: Ints,
) -> None:
    """Write the features of the rising `frames` of the recording `values` to the rows of `codes`.

    A later call with the same buffer goes on with later frames.
    """
    features = np.empty((1, codes.shape[1]), np.float32)
    for row in range(len(frames)):
        statistics_at(signals, windows, buffer, values, frames[row : row + 1], features)
        encode(windows, features[0], codes[row])


@kernel
def statistics_at(
    signals: SignalTransform,
    windows: Windows,
    buffer: WindowBuffer,
    values: Floats,
    frames: Ints,
    rows: Floats,
) -> None:
    """`describe` without the scaling to bytes."""
    ahead = 1
    for window in range(len(windows.table)):
        ahead = max(ahead, windows.table[window, 2], windows.table[window, 4])
    for row in range(len(frames)):
        while buffer.position[0] < min(frames[row] + ahead, len(values)):
            push(signals, windows, buffer, values[buffer.position[0]])
        statistics(signals, windows, buffer, frames[row], rows[row])


@subroutine
def push(signals: SignalTransform, windows: Windows, buffer: WindowBuffer, frame: Floats) -> None:
    """Add one frame to the running sums."""
    now = np.empty(len(signals.gains))
    standardise(signals, frame, buffer.held, now)
    filters, ring, position = buffer.filters, buffer.sums, buffer.position[0]
    before, after = ring[position % len(ring)], ring[(position + 1) % len(ring)]
    buffer.position[0] += 1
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
        for band in range(BANDS):
            passed = abs(filters[band + 1, signal] - filters[band + 2, signal])
            after[BAND + band, signal] = before[BAND + band, signal] + passed


@subroutine
def statistics(
    signals: SignalTransform, windows: Windows, buffer: WindowBuffer, frame: int, out: Floats
) -> None:
    """The unscaled features of `frame`. A window in which a signal is missing gives NaN."""
    table, sums, count = windows.table, buffer.sums, len(signals.partners)
    for window in range(len(table)):
        kind, row = table[window, 0], out[window * count : (window + 1) * count]
        low, high = _ends(buffer, frame + table[window, 1], frame + table[window, 2])
        first, last = sums[low], sums[high]
        summed = MEAN if kind < MOTION else kind
        for signal in range(count):
            seen = last[COUNT, signal] - first[COUNT, signal]
            row[signal] = (last[summed, signal] - first[summed, signal]) / seen
        if kind >= MOTION:
            for signal in range(count):
                row[signal] = np.sqrt(abs(row[signal]))
        elif kind == CHANGE:
            low, high = _ends(buffer, frame + table[window, 3], frame + table[window, 4])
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


@subroutine
def _ends(buffer: WindowBuffer, start: int, end: int) -> tuple[int, int]:
    """Where a span lies in the ring. One that leaves the recording keeps its nearest frame."""
    position, size = buffer.position[0], len(buffer.sums)
    return min(max(start, 0), position - 1) % size, min(max(end, 1), position) % size


@subroutine
def _moment(first: Floats, last: Floats, kind: int, signal: int, other: int) -> float:
    """The covariance of two signals between two rows of sums, whose products are under `kind`."""
    seen = last[COUNT, signal] - first[COUNT, signal]
    mean = (last[MEAN, signal] - first[MEAN, signal]) / seen
    others = (last[MEAN, other] - first[MEAN, other]) / (last[COUNT, other] - first[COUNT, other])
    return (last[kind, signal] - first[kind, signal]) / seen - mean * others


@subroutine
def encode(windows: Windows, features: Floats, codes: Ints) -> None:
    """Squeeze features into -127 to 127, finely near their centres."""
    centres, gains = windows.centres, windows.gains
    for index in range(len(features)):
        scaled = (features[index] - centres[index]) * gains[index]
        code = np.rint(np.float32(127) * scaled / (np.float32(2) + abs(scaled)))
        codes[index] = np.int32(code if code == code else np.float32(MISSING))
