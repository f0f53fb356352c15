"""Putting labels on frames, and finding all that is wrong with them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, fill_gaps
from actparse.errors import DataError
from actparse.io.labels.grid import FrameGrid, label_clock, nearest_frame, to_spans
from actparse.io.labels.intervals import Interval, IntervalSet, refuse
from actparse.io.labels.overlaps import find_overlaps, resolve_overlaps
from actparse.io.options import ReadOptions, notice

# From this length on, one frame label too many or too few is a tool's habit, not a wrong file.
_LONG_ENOUGH = 100


@dataclass
class Placed:
    """Segments that cover a grid, unless there are `problems`."""

    segments: list[Segment] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def checked(self) -> list[Segment]:
        """The segments, or an error with the problems."""
        refuse(self.problems)
        return self.segments


def place(labels: IntervalSet, grid: FrameGrid, options: ReadOptions) -> Placed:
    """`labels` on the frames of `grid`."""
    try:
        by_count = _goes_by_count(labels, grid, options)
        placed = (_place_by_count if by_count else _place_by_time)(labels, grid, options)
    except DataError as error:
        placed = Placed([], [str(error)])
    return Placed(placed.segments, [*labels.problems, *placed.problems])


def rows_to_frames(segments: Sequence[Segment], rows: Ints) -> list[Segment]:
    """Labels of a file's rows, on its frames. A dropout between two labels is unknown."""
    moved = []
    for label, start, end in segments:
        last = int(rows[end - 1]) + 1
        following = int(rows[end]) if end < len(rows) else last
        moved.append(Segment(label, int(rows[start]), following if following <= last + 2 else last))
    kept = [segment for segment in moved if segment.end > segment.start]
    return _with_unknown_gaps(kept, int(rows[-1]) + 1)


def _goes_by_count(labels: IntervalSet, grid: FrameGrid, options: ReadOptions) -> bool:
    """Whether the file's first label is for the signal's first frame or row, and so on."""
    if labels.unit != "frames" or labels.length is None:
        return False
    if label_clock(labels, options) and (grid.clock.rate or options.label_rate):
        return False
    if not grid.first_frame and grid.frame_step == 1:
        # A signal with no counter may be a clip, whose labels keep the numbers of the video.
        return not labels.skipped_frames or abs(labels.length - grid.length) <= 1
    if labels.first_frame is not None:
        return labels.first_frame == grid.first_frame and labels.length == grid.length
    return labels.length <= grid.length + 1


def _place_by_time(labels: IntervalSet, grid: FrameGrid, options: ReadOptions) -> Placed:
    spans, slack = to_spans(labels, grid, options)
    _refuse_step_list(labels, spans, grid)
    problems = [] if options.crop else _outside(labels, spans, grid, slack)
    if options.overlap is None:
        problems += find_overlaps(labels, spans, tolerance=0.5)
    segments = _rounded(resolve_overlaps(spans, options.overlap or "earlier"), grid, labels)
    if labels.length is not None:
        segments = _with_unknown_gaps(segments, grid.length)
    return Placed(fill_gaps(segments, grid.length), problems)


def _place_by_count(labels: IntervalSet, grid: FrameGrid, options: ReadOptions) -> Placed:
    count, length = labels.length or 0, grid.length
    problems = [] if options.overlap else find_overlaps(labels, labels.intervals, tolerance=0)
    spans = resolve_overlaps(labels.intervals, options.overlap or "earlier")
    segments = [Segment(one.label, int(one.start), int(one.end)) for one in spans]
    if grid.rows is not None and count == len(grid.rows) != length:
        return Placed(rows_to_frames(segments, grid.rows), problems)
    _refuse_step_list(labels, spans, grid)
    mismatch = f"{grid.name} has {length} frames, but {labels.source} has {count} labels"
    if abs(count - length) == 1 and length >= _LONG_ENOUGH:
        notice("%s; the last frame of the longer is left out.", mismatch)
    elif count != length and not options.crop:
        problems.append(
            f"{mismatch}. If the labels have another rate, give --label-rate and --rate; if time "
            "is the array's last axis, use --transpose; to keep the common part, use --crop."
        )
    kept = [Segment(label, s, min(e, length)) for label, s, e in segments if s < length]
    return Placed(_with_unknown_gaps(kept, length), problems)


def _refuse_step_list(labels: IntervalSet, spans: Sequence[Interval], grid: FrameGrid) -> None:
    """Steps in their order look like labels for the first few frames. No option makes them so."""
    if not spans:
        return
    covered = spans[-1].end - spans[0].start
    if labels.length is None:
        steps = [span for span in spans if span.label != BACKGROUND]
        packed = len(steps) > 1 and spans[0].start <= 1 and covered <= len(steps) + 0.5
        is_list = packed and covered < grid.length / 2
    else:
        # Repeated steps make runs, so the less of the signal is covered, the fewer changes tell.
        changes = len(spans) / labels.length
        is_list = labels.unit == "frames" and (
            (changes > 0.5 and covered < 0.9 * grid.length - 1)
            or (changes > 0.1 and covered < 0.2 * grid.length)
        )
    if is_list:
        other = " If each line lasts equally long, give --label-rate." * bool(labels.length)
        raise DataError(
            f"{labels.source} looks like a list of steps with no times: it has "
            f"{labels.length or len(spans)} labels, and {grid.name} has {grid.length} frames. "
            f"Say when each step happened, in the columns start, end and label, or save the "
            f"list as NAME.steps.txt.{other}"
        )


def _outside(
    labels: IntervalSet, spans: Sequence[Interval], grid: FrameGrid, slack: float
) -> list[str]:
    if not spans or _labels_whole_video(labels, spans, grid, slack):
        return []
    extent = f"{grid.length} frames"
    if grid.first_frame:
        extent += f", numbered from {grid.first_frame}"
    if grid.clock.rate:
        extent += f", {grid.clock.origin:.12g} to {grid.clock.seconds(grid.length):.12g} s"
    cure = "--label-rate" if labels.unit == "frames" and not grid.first_frame else "--label-offset"
    if labels.kind == "native" and labels.unit == "seconds" and spans[-1].end > 5 * grid.length:
        cure = "the right unit (start_frame, start_ms)"
    found = []
    for given, span in zip(labels.intervals, spans, strict=True):
        # Labels made on the whole video have background before a signal that starts late.
        early = span.start < -slack and not (grid.first_frame and span.label == BACKGROUND)
        if early or span.end > grid.length + slack:
            side = "starts before the beginning" if early else "is past the end"
            found.append(
                f"{labels.locate(given)} {side} of {grid.name} ({extent}). "
                f"Correct it, align the labels with {cure}, or cut them with --crop."
            )
    if labels.length is not None and labels.unit == "frames" and not found:
        covered = max(span.end for span in spans) - spans[0].start
        if covered < grid.length - 2 * slack:
            found.append(
                f"{labels.source} has {labels.length} frame labels, which cover only "
                f"{covered:.0f} frames of {grid.name} ({extent}). Check --label-rate, or "
                "leave the rest unknown with --crop."
            )
    return found


def _labels_whole_video(
    labels: IntervalSet, spans: Sequence[Interval], grid: FrameGrid, slack: float
) -> bool:
    """Whether each frame of a video has a label, and the signal is the part from a later frame."""
    ends_together = abs(max(span.end for span in spans) - grid.length) <= max(slack, 1)
    return bool(labels.length and grid.first_frame and spans[0].start <= 0 and ends_together)


def _rounded(spans: Sequence[Interval], grid: FrameGrid, labels: IntervalSet) -> list[Segment]:
    segments, lost = [], []
    for span in spans:
        start, end = (nearest_frame(min(max(time, 0), grid.length)) for time in span[1:3])
        if end > start:
            segments.append(Segment(span.label, start, end))
        elif span.end > 0 and span.start < grid.length:
            lost.append(span)
    if lost:
        notice(
            "%s: labels shorter than a frame, which are left out: %d. The first is %r (%s).",
            *(labels.source, len(lost), lost[0].label, lost[0].place),
        )
    return segments


def _with_unknown_gaps(segments: Sequence[Segment], length: int) -> list[Segment]:
    given = set(segments)
    return [s if s in given else s._replace(label=UNKNOWN) for s in fill_gaps(segments, length)]
