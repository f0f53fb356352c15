"""Telling when a signal is stiller than it ever was in training, or unlike anything there."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.features.signals import Signals
from actparse.features.windows import (
    COUNT,
    MEAN,
    MISSING,
    SPREAD,
    Memory,
    Windows,
    fresh_memory,
    take,
)
from actparse.jit import kernel

_STILL_UNITS = 12
_LEAST_REPEATS = 8
MOST_GAP_UNITS = 200
_LEAST_NOVELTY = 0.5
# Rounding in the running sums leaves a frozen signal about this much spread.
_ROUNDING = 1e-4
# A whole recording can be unusual, through a new person or a moved sensor, with no unknown step.
TIMES_USUAL_NOVELTY = 3.0


class Oddities(NamedTuple):
    """Signals are still when their mean spread over `span` frames is below `stillness`.

    Live, that is known sooner when a frame comes again more than `repeats` times.
    The classifier has learned what up to `gap` frames with no measurement mean, but not more.
    `ranges` is (2, features): the least and greatest usual codes. A frame is novel when its
    features lie outside them by more than `novelty` on average.
    """

    span: int
    stillness: float
    repeats: int
    gap: int
    ranges: Ints
    novelty: float


def learn_oddities(
    signals: Signals,
    windows: Windows,
    values: Sequence[Floats],
    codes: Ints,
    folds: Ints,
    unit: int,
) -> Oddities:
    """Set the limits beyond the recordings `values`, whose features `codes` lie in `folds`."""
    span = _STILL_UNITS * unit
    spreads = np.concatenate([_spreads_of(signals, windows, part, span) for part in values])
    spreads = spreads[np.isfinite(spreads)]
    stillness = float(np.quantile(spreads, 0.001)) / 2 if len(spreads) else 0.0
    parts = [codes[folds == fold] for fold in np.unique(folds)]
    ranges = np.array([_ranges(part) for part in parts])
    excesses: list[Floats] = [np.zeros(1)]
    for fold, part in enumerate(parts if len(parts) > 1 else ()):
        excesses.append(excess(_widest(np.delete(ranges, fold, axis=0)), part))
    novelty = max(4 * float(np.quantile(np.concatenate(excesses), 0.995)), _LEAST_NOVELTY)
    gap = max(_longest_run(unmeasured(part)) for part in values)
    return Oddities(
        span,
        stillness if stillness > _ROUNDING else 0.0,
        2 * max(_longest_run(_repeated(part)) for part in values) + max(2 * unit, _LEAST_REPEATS),
        min(max(2 * gap, signals.patience), MOST_GAP_UNITS * unit),
        _widest(ranges),
        novelty,
    )


def unmeasured(values: Floats) -> Bools:
    """(frames,): whether every channel is missing."""
    return np.asarray(np.isnan(values).all(axis=1))


def _longest_run(marks: Bools) -> int:
    return int(np.diff(np.flatnonzero(~marks), prepend=-1, append=len(marks)).max()) - 1


def _repeated(values: Floats) -> Bools:
    """Whether each frame after the first measured something, and all of it as before."""
    measured = np.isfinite(values[1:])
    return ((values[1:] == values[:-1]) | ~measured).all(axis=1) & measured.any(axis=1)


def _ranges(codes: Ints) -> Ints:
    # Subtracting 1 wraps the code for missing round to the top, out of the minimum's way.
    return np.stack([(codes - np.int8(1)).min(axis=0) + np.int8(1), codes.max(axis=0)])


def _widest(ranges: Ints) -> Ints:
    return np.stack([ranges[:, 0].min(axis=0), ranges[:, 1].max(axis=0)])


def still_frames(signals: Signals, windows: Windows, oddities: Oddities, values: Floats) -> Bools:
    """(frames,): whether each lies in a span that is still throughout."""
    if not oddities.stillness:
        return np.zeros(len(values), bool)
    ends = _spreads_of(signals, windows, values, oddities.span) < oddities.stillness
    # Values held across a gap look still, but were not seen to be.
    ends &= ~any_within(unmeasured(values), oddities.span - 1, 1)
    return any_within(ends, 0, oddities.span)


def any_within(marks: Bools, behind: int, ahead: int) -> Bools:
    """Whether any of `marks[t - behind : t + ahead]` is set, for each `t`."""
    counts, frames = np.append(0, np.cumsum(marks)), np.arange(len(marks))
    return counts[np.minimum(frames + ahead, len(marks))] > counts[np.maximum(frames - behind, 0)]


def _spreads_of(signals: Signals, windows: Windows, values: Floats, span: int) -> Floats:
    return _spreads(signals, windows, fresh_memory(signals, windows, values.shape[1]), values, span)


@kernel
def _spreads(
    signals: Signals, windows: Windows, memory: Memory, values: Floats, span: int
) -> Floats:
    out = np.empty(len(values))
    for frame in range(len(values)):
        take(signals, windows, memory, values[frame])
        out[frame] = spread(memory, span)
    return out


@kernel
def spread(memory: Memory, span: int) -> float:
    """The mean deviation of the signals seen throughout the last `span` frames, or NaN."""
    position, sums = memory.position[0], memory.sums
    first, last = sums[max(position - span, 0) % len(sums)], sums[position % len(sums)]
    total, count = 0.0, 0
    for signal in range(sums.shape[2]):
        if last[COUNT, signal] - first[COUNT, signal] == span:
            mean = (last[MEAN, signal] - first[MEAN, signal]) / span
            total += np.sqrt(abs((last[SPREAD, signal] - first[SPREAD, signal]) / span - mean**2))
            count += 1
    return total / count


@kernel
def excess(ranges: Ints, codes: Ints) -> Floats:
    """For each row of `codes`, how far its features lie outside `ranges` on average."""
    out = np.empty(len(codes))
    for row in range(len(codes)):
        total = 0
        for feature in range(codes.shape[1]):
            code = np.int32(codes[row, feature])
            beyond = max(ranges[0, feature] - code, code - ranges[1, feature], 0)
            total += beyond if code != MISSING else 0
        out[row] = total / codes.shape[1]
    return out
