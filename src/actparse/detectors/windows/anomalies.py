"""The frames that are not left to the classifiers: gaps, pauses and novel movement.

The rules are written once, for a stream. A whole recording gets the same ones, and then the frames
that led up to each verdict get it too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Int8s, Ints
from actparse.detectors.weights import Weight
from actparse.features.pipeline import FeaturePipeline
from actparse.features.windows import COUNT, MEAN, MISSING, SPREAD, WindowBuffer, push
from actparse.jit import kernel, subroutine
from actparse.storage import require, require_shape

# A frame's condition: it is usual, or nothing was measured, nothing moves, or it is like nothing
# in training. Where a recording begins is no event in it, so its first frame says nothing.
USUAL, GAP, STILL, NOVEL, FIRST = range(5)

# The places in a stream's `runs`: how many frames in a row were measured, wholly missing or the
# same as the one before, and from `_LAST` on that frame.
_MEASURED, _UNMEASURED, _REPEATS, _LAST = range(4)
_NEVER = 2**40


class AnomalyThresholds(NamedTuple):
    """When a frame is in each condition, and what that scores. Lengths are in frames.

    Signals are still when their mean spread over `span` frames is below `stillness`. Live, that is
    known sooner when a frame comes again more than `repeats` times. A gap has no measurement for
    more than `gap` frames. `ranges` is (2, features): the least and greatest usual codes. A frame
    is novel when its features lie outside them by more than `novelty` on average, and by
    `baseline_factor` times what is usual over `baseline_span` frames. A pause or an unknown step
    earns `reward` nats a unit in its condition. A start in a pause scores `start_while_still`.
    Where background's ratio beats every step's by more than `idle_margin`, each further nat earns
    `idle_gain` a unit, whatever the weights.
    """

    span: int
    stillness: float
    repeats: int
    gap: int
    ranges: Int8s
    novelty: float
    baseline_factor: float
    baseline_span: int
    reward: Weight
    start_while_still: Weight
    idle_margin: Weight
    idle_gain: Weight

    def check(self, pipeline: FeaturePipeline) -> None:
        """Raise `ValueError` unless they suit the features of `pipeline`."""
        require(1 <= self.span <= np.ptp(pipeline.windows.table[:, 1:]), "thresholds")
        lengths = self.repeats, self.gap, self.baseline_span
        require(all(1 <= length <= _NEVER for length in lengths), "thresholds")
        require_shape(self.ranges, (2, pipeline.width), "thresholds")


def empty_runs(channels: int) -> Floats:
    """The counts that `condition_of` keeps, before any frame."""
    return np.zeros(_LAST + channels)


@subroutine
def condition_of(
    thresholds: AnomalyThresholds, buffer: WindowBuffer, runs: Floats, frame: Floats
) -> int:
    """Whether the `frame` just pushed to `buffer` is in a gap or still. Updates `runs`."""
    measured, repeated = False, True
    for channel in range(len(frame)):
        if np.isfinite(frame[channel]):
            measured, repeated = True, repeated and frame[channel] == runs[_LAST + channel]
        runs[_LAST + channel] = frame[channel]
    runs[_MEASURED] = runs[_MEASURED] + 1 if measured else 0
    runs[_UNMEASURED] = 0 if measured else runs[_UNMEASURED] + 1
    runs[_REPEATS] = runs[_REPEATS] + 1 if measured and repeated else 0
    if runs[_UNMEASURED] > thresholds.gap:
        return GAP
    if runs[_REPEATS] > thresholds.repeats:
        return STILL
    # Values held across a gap look still, but were not seen to be.
    seen = thresholds.stillness > 0 and runs[_MEASURED] >= thresholds.span
    return STILL if seen and spread(buffer, thresholds.span) < thresholds.stillness else USUAL


@kernel
def novelty_limit(thresholds: AnomalyThresholds, baseline: float) -> float:
    """The `excess` beyond which a frame is novel, where `baseline` is the usual one."""
    return max(thresholds.novelty, thresholds.baseline_factor * baseline)


def gaps_and_pauses(
    pipeline: FeaturePipeline, thresholds: AnomalyThresholds, values: Floats
) -> Ints:
    """(frames,): the condition of each frame of a whole recording, novelty aside."""
    runs = empty_runs(pipeline.channels)
    runs[_UNMEASURED] = thresholds.gap  # Nothing was measured before the recording either.
    # Looking back finds the whole of a frozen stretch, without the shortcut of its repeats.
    found = _conditions(
        pipeline, thresholds._replace(repeats=_NEVER), pipeline.buffer(), runs, values
    )
    conditions = np.zeros_like(found)
    conditions[_any_ahead(found == GAP, thresholds.gap + 1)] = GAP
    conditions[_any_ahead(found == STILL, thresholds.span)] = STILL
    return conditions


def _any_ahead(marks: Bools, count: int) -> Bools:
    """Whether any of `marks[t : t + count]` is set, for each `t`."""
    totals = np.append(0, np.cumsum(marks))
    return totals[np.minimum(np.arange(len(marks)) + count, len(marks))] > totals[:-1]


@kernel
def _conditions(
    pipeline: FeaturePipeline,
    thresholds: AnomalyThresholds,
    buffer: WindowBuffer,
    runs: Floats,
    values: Floats,
) -> Ints:
    conditions, signals, windows = (
        np.empty(len(values), np.int8),
        pipeline.signals,
        pipeline.windows,
    )
    for frame in range(len(values)):
        if thresholds.stillness:
            push(signals, windows, buffer, values[frame])
        conditions[frame] = condition_of(thresholds, buffer, runs, values[frame])
    return conditions


@subroutine
def spread(buffer: WindowBuffer, span: int) -> float:
    """The mean deviation of the signals seen throughout the last `span` frames, or NaN."""
    position, sums = buffer.position[0], buffer.sums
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
