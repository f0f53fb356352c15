"""Putting labels on frames, and finding all that is wrong with them."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from actparse.arrays import Ints
from actparse.data.clock import Clock
from actparse.data.segments import UNKNOWN, Segment, fill_gaps
from actparse.errors import DataError, LimitError
from actparse.io import limits, times
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.options import ReadOptions, notice

# For labels in seconds that have no signal and no rate.
FALLBACK_RATE = 100.0
# From this length on, one frame label too many or too few is a tool's habit, not a wrong file.
_LONG_ENOUGH = 100
_PROBLEMS_SHOWN = 5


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


@dataclass
class Placed:
    """Segments that cover a grid, unless there are `problems`."""

    segments: list[Segment] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def checked(self) -> list[Segment]:
        """The segments, or an error with the problems."""
        refuse(self.problems)
        return self.segments


def refuse(problems: Sequence[str]) -> None:
    """Raise an error with the first few of `problems`, if there are any."""
    if problems:
        more = len(problems) - _PROBLEMS_SHOWN
        rest = [f"There are {more:,} more; `actparse check` lists them."] * (more > 0)
        raise DataError("\n".join([*problems[:_PROBLEMS_SHOWN], *rest]))


def place(labelling: Labelling, grid: FrameGrid, options: ReadOptions) -> Placed:
    """`labelling` on the frames of `grid`."""
    placed = Placed(problems=list(labelling.problems))
    timed = _label_clock(labelling, options) and grid.clock.rate
    if labelling.unit == "frames" and labelling.length is not None and not timed:
        placed.segments = _counted(labelling, grid, options, placed.problems)
        return placed
    try:
        spans, slack = _spans(labelling, grid, options)
    except DataError as error:
        return Placed([], [*placed.problems, str(error)])
    if not options.crop:
        placed.problems += _outside(labelling, spans, grid, slack)
    if options.overlap is None:
        placed.problems += overlaps(labelling, spans, tolerance=0.5)
    segments = _rounded(resolve_overlaps(spans, options.overlap or "earlier"), grid, labelling)
    if labelling.length is not None:
        segments = _with_unknown_gaps(segments, grid.length)
    placed.segments = fill_gaps(segments, grid.length)
    return placed


def own_grid(labellings: Sequence[Labelling], options: ReadOptions) -> FrameGrid:
    """Frames for labels that have no signal: those that a file counts, else those of a rate."""
    stated = [clock for one in labellings if (clock := _label_clock(one, options))]
    bare = any(one.unit == "frames" and not _label_clock(one, options) for one in labellings)
    if stated and not (bare and options.rate):
        clock = stated[0]
    elif bare:
        clock = Clock(options.rate)
    else:
        starts = [
            o.intervals[0].start / o.ticks(options.time_unit) for o in labellings if o.intervals
        ]
        first = min(starts, default=0.0) + (options.label_offset or 0.0)
        origin = first if first > times.EPOCH_FLOOR else min(first, 0.0)
        clock = Clock(options.rate or FALLBACK_RATE, origin)
    name = labellings[0].source
    for one in labellings:
        if one.unit == "frames" and one.length is not None and not _label_clock(one, options):
            return FrameGrid(one.source, clock, one.length)
    ends = [
        span.end
        for one in labellings
        for span in _spans(one, FrameGrid(name, clock, limits.FRAMES), options)[0]
    ]
    if (end := max(ends, default=0.0)) > limits.FRAMES:
        raise LimitError(
            f"{name}: the labels reach frame {end:,.0f}, past the limit of {limits.FRAMES:,}. "
            "If they are not in seconds, name the columns start_ms and end_ms."
        )
    return FrameGrid(name, clock, max(_nearest(end), 0))


def rows_to_frames(segments: Sequence[Segment], rows: Ints) -> list[Segment]:
    """Labels of a file's rows, on its frames. A dropout between two labels is unknown."""
    moved = []
    for label, start, end in segments:
        last = int(rows[end - 1]) + 1
        following = int(rows[end]) if end < len(rows) else last
        moved.append(Segment(label, int(rows[start]), following if following <= last + 2 else last))
    kept = [segment for segment in moved if segment.end > segment.start]
    return _with_unknown_gaps(kept, int(rows[-1]) + 1)


def overlaps(labelling: Labelling, spans: Sequence[Interval], tolerance: float) -> list[str]:
    """A message for each of `spans`, the intervals on any scale, that starts inside another."""
    found, reaching = [], 0
    for index, span in enumerate(spans[1:], start=1):
        if min(spans[reaching].end, span.end) - span.start > tolerance:
            before, this = labelling.intervals[reaching], labelling.intervals[index]
            found.append(
                f"{_where(labelling, this)} overlaps {_shown(before)}. Correct it, or say which "
                "wins with --overlap later, earlier or shorter."
            )
        if span.end > spans[reaching].end:
            reaching = index
    return found


def resolve_overlaps(spans: Sequence[Interval], rule: str) -> list[Interval]:
    """Ordered `spans` cut so that none overlap: the later, earlier or shorter one wins."""
    if all(before.end <= after.start for before, after in pairwise(spans)):
        return list(spans)
    rank: Callable[[int], tuple[float, int]] = {
        "later": lambda index: (0.0, -index),
        "earlier": lambda index: (0.0, index),
        "shorter": lambda index: (spans[index].end - spans[index].start, -index),
    }[rule]
    running: list[tuple[tuple[float, int], int]] = []
    pieces: list[Interval] = []
    waiting, previous = 0, None
    for start, end in pairwise(sorted({time for span in spans for time in span[1:3]})):
        while waiting < len(spans) and spans[waiting].start <= start:
            heapq.heappush(running, (rank(waiting), waiting))
            waiting += 1
        while running and spans[running[0][1]].end <= start:
            heapq.heappop(running)
        winner = running[0][1] if running else None
        if winner is not None:
            begun = pieces.pop().start if winner == previous else start
            pieces.append(spans[winner]._replace(start=begun, end=end))
        previous = winner
    return pieces


def _label_clock(labelling: Labelling, options: ReadOptions) -> Clock | None:
    if labelling.unit == "frames" and options.label_rate:
        return Clock(options.label_rate)
    return labelling.clock


def _spans(
    labelling: Labelling, grid: FrameGrid, options: ReadOptions
) -> tuple[list[Interval], float]:
    """The intervals in fractions of the grid's frames, and how far one may stick out."""
    clock, rate = _label_clock(labelling, options), grid.clock.rate
    intervals = labelling.intervals
    if not intervals:
        return [], 0.0
    # A time t is at frame (t - zero) * scale.
    zero, scale, slack = 0.0, 1.0, 1.0
    counts_rows = labelling.unit == "stamps" and grid.rows is not None and grid.ticks is None
    if labelling.unit == "frames" and clock and rate:
        scale = rate * clock.period
        slack = max(scale, 1.0)
        zero = grid.first_frame / grid.frame_step / scale
        zero *= not _counts_from_start(intervals, zero, scale, grid)
    elif labelling.unit == "frames" or counts_rows:
        slack = 0.0
        if not counts_rows:
            zero, scale = grid.first_frame, 1 / grid.frame_step
            zero *= not _counts_from_start(intervals, zero, scale, grid)
        _mention_dropouts(labelling, grid)
    elif rate or clock:
        used = grid.clock if rate else clock or grid.clock
        ticks = labelling.ticks(options.time_unit)
        if labelling.unit == "stamps" and ticks == 1:
            ticks = grid.ticks or 1.0
        zero, scale = used.origin * ticks, 1 / (used.period * ticks)
        slack = max(clock.period / used.period, 1.0) if clock else 1.0
        if options.label_offset is None and _counts_from_start(intervals, zero, scale, grid):
            zero = 0.0
    elif grid.length > 1 or grid.rows is None:
        raise DataError(
            f"{labelling.source} is in seconds, but {grid.name} has no time stamps. "
            "Give its frames per second with --rate. If the labels count frames, name their "
            "columns start_frame and end_frame."
        )
    shift = (options.label_offset or 0.0) * (rate or 1.0)
    spans = [
        one._replace(start=(one.start - zero) * scale + shift, end=(one.end - zero) * scale + shift)
        for one in intervals
    ]
    return spans, slack + 1e-6


def _counts_from_start(
    intervals: Sequence[Interval], zero: float, scale: float, grid: FrameGrid
) -> bool:
    """Whether labels that all end before the signal's clock begins fit from its first frame."""
    last = max(interval.end for interval in intervals)
    return last <= zero and (last * scale <= 2 * grid.length or last < times.EPOCH_FLOOR < zero)


def _mention_dropouts(labelling: Labelling, grid: FrameGrid) -> None:
    if grid.rows is not None and len(grid.rows) != grid.length:
        notice(
            "%s counts frames, which are taken on the even clock of %s: %d frames for %d rows.",
            *(labelling.source, grid.name, grid.length, len(grid.rows)),
        )


def _outside(
    labelling: Labelling, spans: Sequence[Interval], grid: FrameGrid, slack: float
) -> list[str]:
    extent = f"{grid.length} frames"
    if grid.clock.rate:
        extent += f", {grid.clock.origin:.12g} to {grid.clock.seconds(grid.length):.12g} s"
    cure = "--label-rate" if labelling.unit == "frames" else "--label-offset"
    if labelling.kind == "native" and spans and spans[-1].end > 5 * grid.length:
        cure = "the right unit (start_frame, start_ms)" if labelling.unit == "seconds" else cure
    found = []
    for given, span in zip(labelling.intervals, spans, strict=True):
        if span.start < -slack or span.end > grid.length + slack:
            side = "starts before the beginning" if span.start < -slack else "is past the end"
            found.append(
                f"{_where(labelling, given)} {side} of {grid.name} ({extent}). "
                f"Correct it, align the labels with {cure}, or cut them with --crop."
            )
    if labelling.length is not None and spans and not found:
        covered = spans[-1].end - spans[0].start
        if labelling.unit == "frames" and covered < grid.length - 2 * slack:
            found.append(
                f"{labelling.source} has {labelling.length} frame labels, which cover only "
                f"{covered:.0f} frames of {grid.name} ({extent}). Check --label-rate, or "
                "leave the rest unknown with --crop."
            )
    return found


def _counted(
    labelling: Labelling, grid: FrameGrid, options: ReadOptions, problems: list[str]
) -> list[Segment]:
    """One label per frame, or per row of the signal's file."""
    count, length = labelling.length or 0, grid.length
    segments = [Segment(one.label, int(one.start), int(one.end)) for one in labelling.intervals]
    if grid.rows is not None and count == len(grid.rows) != length:
        return rows_to_frames(segments, grid.rows)
    first, step = grid.first_frame, grid.frame_step
    if abs(count - length) > 1 and count > first + (length - 1) * step and (first or step > 1):
        # The labels are those of the whole video, of which the signal has a part.
        inside = [
            Segment(
                label,
                max(math.ceil((s - first) / step), 0),
                min(math.ceil((e - first) / step), length),
            )
            for label, s, e in segments
        ]
        return [segment for segment in inside if segment.end > segment.start]
    mismatch = f"{grid.name} has {length} frames, but {labelling.source} has {count} labels"
    if abs(count - length) == 1 and length >= _LONG_ENOUGH:
        notice("%s; the last frame of the longer is left out.", mismatch)
    elif count != length and not options.crop:
        problems.append(
            f"{mismatch}. If the labels have another rate, give --label-rate and --rate; if time "
            "is the array's last axis, use --transpose; to keep the common part, use --crop."
        )
    kept = [Segment(label, s, min(e, length)) for label, s, e in segments if s < length]
    return _with_unknown_gaps(kept, length)


def _rounded(spans: Sequence[Interval], grid: FrameGrid, labelling: Labelling) -> list[Segment]:
    segments, lost = [], []
    for span in spans:
        start, end = (_nearest(min(max(time, 0), grid.length)) for time in span[1:3])
        if end > start:
            segments.append(Segment(span.label, start, end))
        elif span.end > 0 and span.start < grid.length:
            lost.append(span)
    if lost:
        notice(
            "%s: labels shorter than a frame, which are left out: %d. The first is %r (%s).",
            *(labelling.source, len(lost), lost[0].label, lost[0].place),
        )
    return segments


def _with_unknown_gaps(segments: Sequence[Segment], length: int) -> list[Segment]:
    given = set(segments)
    return [s if s in given else s._replace(label=UNKNOWN) for s in fill_gaps(segments, length)]


def _nearest(frame: float) -> int:
    # The small extra keeps a boundary halfway between frames on one side despite rounding errors.
    return math.floor(frame + 0.5001)


def _where(labelling: Labelling, interval: Interval) -> str:
    place = f", {interval.place}" if interval.place else ""
    return f"{labelling.source}{place}: {_shown(interval._replace(place=''))}"


def _shown(interval: Interval) -> str:
    place = f", {interval.place}" if interval.place else ""
    return f"{interval.label[:80]!r} ({interval.start:.13g} to {interval.end:.13g}{place})"
