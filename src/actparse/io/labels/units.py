"""Labels between frames and seconds, with no signal to go by."""

from __future__ import annotations

from dataclasses import replace

from actparse.data.clock import Clock
from actparse.io.labels.grid import require_rate
from actparse.io.labels.labelling import Labelling
from actparse.io.options import ReadOptions


def in_seconds(labelling: Labelling, options: ReadOptions) -> Labelling:
    """Unchanged if it counts frames and no rate is known."""
    require_rate(labelling, options)
    rate = options.label_rate or (labelling.clock.rate if labelling.clock else options.rate)
    if labelling.unit == "seconds" or (labelling.unit == "frames" and not rate):
        return labelling
    scale = Clock(rate if labelling.unit == "frames" else labelling.ticks(options.time_unit))
    intervals = [
        one._replace(start=scale.seconds(one.start), end=scale.seconds(one.end))
        for one in with_frame_numbers(labelling).intervals
    ]
    return replace(labelling, intervals=intervals, unit="seconds", needs_rate=False)


def shifted(labelling: Labelling, shift: float) -> Labelling:
    """With `shift` added to every start and end."""
    moved = [i._replace(start=i.start + shift, end=i.end + shift) for i in labelling.intervals]
    return replace(labelling, intervals=moved)


def with_frame_numbers(labelling: Labelling) -> Labelling:
    """A table's labels by the numbers that it gives its frames, and not by their position."""
    if not labelling.skipped_frames:
        return labelling
    return replace(shifted(labelling, labelling.skipped_frames), first_frame=None, length=None)
