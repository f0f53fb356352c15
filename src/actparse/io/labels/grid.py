"""The frames that labels go on, and where a label file's times fall among them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from actparse.arrays import Ints
from actparse.data.clock import Clock
from actparse.errors import DataError, LimitError
from actparse.io import limits, times
from actparse.io.labels.intervals import Interval, IntervalSet
from actparse.io.options import ReadOptions, notice

# For labels in seconds that have no signal and no rate.
FALLBACK_RATE = 100.0


@dataclass(frozen=True)
class FrameGrid:
    """The frames that labels go on.

    `rows` holds the frame of each row in the signal's file, and `ticks` the units per second of
    its time column. That file's counter numbers frame `k` as `first_frame + k * frame_step`.
    """

    name: str
    clock: Clock
    length: int
    rows: Ints | None = None
    ticks: float | None = None
    first_frame: int = 0
    frame_step: float = 1


class _Mapping(NamedTuple):
    """A time `t` is at frame `(t - zero) * scale`. A label may stick out by `slack` frames."""

    zero: float
    scale: float
    slack: float


def own_grid(sets: Sequence[IntervalSet], options: ReadOptions) -> FrameGrid:
    """Frames for labels that have no signal: those that a file counts, else those of a rate."""
    clock, name = _own_clock(sets, options), sets[0].source
    for one in sets:
        if one.unit != "frames" or one.length is None or label_clock(one, options):
            continue
        # A list of steps has a length too, but that of no recording.
        if len(sets) == 1 or 2 * len(one.intervals) <= one.length:
            return FrameGrid(one.source, clock, one.length, first_frame=one.skipped_frames)
    endless = FrameGrid(name, clock, limits.FRAMES)
    ends = [span.end for one in sets for span in to_spans(one, endless, options)[0]]
    if (end := max(ends, default=0.0)) > limits.FRAMES:
        raise LimitError(
            f"{name}: the labels reach frame {end:,.0f}, past the limit of {limits.FRAMES:,}. "
            "If they are not in seconds, name the columns start_ms and end_ms."
        )
    return FrameGrid(name, clock, max(nearest_frame(end), 0))


def to_spans(
    labels: IntervalSet, grid: FrameGrid, options: ReadOptions
) -> tuple[list[Interval], float]:
    """The intervals in fractions of the grid's frames, and how far one may stick out."""
    if not labels.intervals:
        return [], 0.0
    counts_rows = labels.unit == "stamps" and grid.rows is not None and grid.ticks is None
    by_frames = labels.unit == "frames" or counts_rows
    zero, scale, slack = (_from_frames if by_frames else _from_seconds)(labels, grid, options)
    shift = (options.label_offset or 0.0) * (grid.clock.rate or 1.0)
    spans = [
        Interval(label, (start - zero) * scale + shift, (end - zero) * scale + shift, place, sure)
        for label, start, end, place, sure in labels.intervals
    ]
    return spans, slack + 1e-6


def label_clock(labels: IntervalSet, options: ReadOptions) -> Clock | None:
    """The clock of the frames that `labels` count, if it is known."""
    if labels.unit == "frames" and options.label_rate:
        return Clock(options.label_rate)
    return labels.clock


def require_rate(labels: IntervalSet, options: ReadOptions) -> None:
    """Refuse frames that are an annotation tool's own, until their rate is given."""
    if labels.needs_rate and not options.label_rate:
        raise DataError(
            f"{labels.source}: {labels.kind} counts video frames at its project's frame rate, "
            "whatever the video's, and the export omits it. Give it with --label-rate: it is 24, "
            "unless the project's Video tag sets frameRate."
        )


def nearest_frame(frame: float) -> int:
    """The frame boundary nearest to a fraction of frames."""
    # The small extra keeps a boundary halfway between frames on one side despite rounding errors.
    return math.floor(frame + 0.5001)


def _own_clock(sets: Sequence[IntervalSet], options: ReadOptions) -> Clock:
    stated = [clock for one in sets if (clock := label_clock(one, options))]
    bare = any(one.unit == "frames" and not label_clock(one, options) for one in sets)
    if stated and not (bare and options.rate):
        return stated[0]
    if bare:
        return Clock(options.rate)
    starts = [o.intervals[0].start / o.ticks(options.time_unit) for o in sets if o.intervals]
    first = min(starts, default=0.0) + (options.label_offset or 0.0)
    origin = first if first > times.EPOCH_FLOOR else min(first, 0.0)
    return Clock(options.rate or FALLBACK_RATE, origin)


def _from_frames(labels: IntervalSet, grid: FrameGrid, options: ReadOptions) -> _Mapping:
    require_rate(labels, options)
    clock = label_clock(labels, options)
    if clock and grid.clock.rate:
        scale = grid.clock.rate * clock.period
        zero, slack = grid.first_frame / grid.frame_step / scale, max(scale, 1.0)
    elif options.label_rate and labels.unit == "frames":
        raise DataError(
            f"{labels.source} counts {options.label_rate:g} frames a second, but {grid.name} "
            "has no time stamps. Give its frames per second with --rate."
        )
    else:
        zero, scale = grid.first_frame, 1 / grid.frame_step
        slack = 1.0 if grid.first_frame else 1 - scale
        _mention_dropouts(labels, grid)
    if labels.first_frame and (grid.first_frame or labels.skipped_frames):
        return _Mapping(zero - labels.first_frame, scale, slack)
    by_position = scale if clock and grid.clock.rate else 1.0
    if (zero or scale != by_position) and _ignores_counter(
        labels, grid, zero, by_position, options
    ):
        return _Mapping(0.0, by_position, slack)
    return _Mapping(zero, scale, slack)


def _ignores_counter(
    labels: IntervalSet, grid: FrameGrid, zero: float, scale: float, options: ReadOptions
) -> bool:
    """Whether frame numbers can only be meant to count from the signal's first frame, as 0."""
    first, last = labels.intervals[0].start, max(one.end for one in labels.intervals)
    # A result covers its recording exactly.
    if first == 0 and abs(last * scale - grid.length) < max(scale, 1):
        return True
    if options.label_offset is not None or not _precedes(labels.intervals, zero, scale, grid):
        return False
    notice(
        "%s: its frames all end before the counter of %s begins, at %d. They are taken to count "
        "from its first row.",
        *(labels.source, grid.name, grid.first_frame),
    )
    return True


def _from_seconds(labels: IntervalSet, grid: FrameGrid, options: ReadOptions) -> _Mapping:
    clock = labels.clock
    used = grid.clock if grid.clock.rate else clock
    if used is None:
        if grid.length == 1 and grid.rows is not None:
            return _Mapping(0.0, 1.0, 1.0)
        raise DataError(
            f"{labels.source} is in seconds, but {grid.name} has no time stamps. "
            "Give its frames per second with --rate. If the labels count frames, name their "
            "columns start_frame and end_frame."
        )
    ticks = labels.ticks(options.time_unit)
    if labels.unit == "stamps" and ticks == 1:
        ticks = grid.ticks or 1.0
    zero, scale = used.origin * ticks, 1 / (used.period * ticks)
    slack = max(clock.period / used.period, 1.0) if clock else 1.0
    if not grid.clock.rate and (grid.first_frame or grid.frame_step > 1):
        # The file's own clock turns its seconds into frame numbers, which the counter places.
        last = max(one.end for one in labels.intervals)
        if abs((last - zero) * scale - grid.length) > 0.5 or labels.intervals[0].start > zero:
            zero, scale = zero + grid.first_frame / scale, scale / grid.frame_step
    if options.label_offset is None and _precedes(labels.intervals, zero, scale, grid):
        zero = 0.0
    return _Mapping(zero, scale, slack)


def _precedes(intervals: Sequence[Interval], zero: float, scale: float, grid: FrameGrid) -> bool:
    """Whether labels that all end before the signal's clock begins fit from its first frame."""
    last = max(interval.end for interval in intervals)
    return last <= zero and (last * scale <= 2 * grid.length or last < times.EPOCH_FLOOR < zero)


def _mention_dropouts(labels: IntervalSet, grid: FrameGrid) -> None:
    # With no time column, it is the file's own counter that made the gaps.
    if grid.rows is not None and len(grid.rows) != grid.length and grid.ticks is not None:
        notice(
            "%s counts frames, which are taken on the even clock of %s: %d frames for %d rows.",
            *(labels.source, grid.name, grid.length, len(grid.rows)),
        )
