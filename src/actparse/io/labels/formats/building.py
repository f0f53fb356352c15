"""What all label readers do with the intervals that they find."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.segments import UNKNOWN
from actparse.io.labels.labelling import Interval, Labelling
from actparse.io.signals.time_grid import fit_clock

# Beyond this, a time is a mistake in any unit, and arithmetic on it could overflow.
_LATEST = 1e19


class Builder:
    """Collects the intervals of one labelling, and what is wrong with them."""

    def __init__(self, source: str, kind: str, keys: Mapping[str, str]) -> None:
        self._source, self._kind, self._keys = source, kind, keys
        self._intervals: list[Interval] = []
        self._problems: list[str] = []
        self._points = self._unnamed = 0

    def add(self, interval: Interval) -> None:
        """Keep a segment. A point event has no length, and a segment with no label is unknown."""
        label, start, end, place, _ = interval
        if not (abs(start) < _LATEST and abs(end) < _LATEST):
            self.complain(place, f"{label!r} has no valid start or end.")
        elif end < start:
            self.complain(place, f"{label!r} ends at {end:.13g}, before its start at {start:.13g}.")
        elif end == start:
            self._points += 1
        else:
            self._unnamed += not label
            self._intervals.append(interval if label else interval._replace(label=UNKNOWN))

    def complain(self, place: str, problem: str) -> None:
        """Note a part of the file that cannot be used."""
        self._problems.append(f"{self._source}, {place}: {problem}")

    def finish(
        self, unit: Literal["seconds", "frames", "stamps"], clock: Clock | None = None
    ) -> Labelling:
        """The labelling."""
        if unit == "frames":
            for one in self._intervals:
                if one.start != math.floor(one.start) or one.end != math.floor(one.end):
                    self.complain(one.place, "frame numbers must be whole. Are these seconds?")
        remarks = [
            f"{self._source}: {what}: {count}."
            for count, what in (
                (self._points, "point events, which have no length and are left out"),
                (self._unnamed, f"segments with no label, which count as unknown ({UNKNOWN})"),
            )
            if count
        ]
        return Labelling(
            *(self._source, self._kind, self._intervals, unit, clock),
            keys=self._keys,
            problems=self._problems,
            remarks=remarks,
        )


def with_frames(
    labelling: Labelling, seconds: Floats, frames: Floats, places: Sequence[str], *, strict: bool
) -> Labelling:
    """Add the clock of a file that gives both seconds and frames, each (segments, 2).

    Where the two disagree, seconds count, unless `strict`: then someone edited just one of them.
    """
    known = np.flatnonzero((np.abs(seconds) < _LATEST) & (np.abs(frames) < _LATEST))
    counts, stamps = frames.ravel()[known], seconds.ravel()[known]
    if (
        len(known) < 2
        or np.ptp(counts) == 0
        or (counts - counts.mean()) @ (stamps - stamps[0]) <= 0
    ):
        return labelling
    if (counts == stamps).all():  # The recording had no rate.
        return replace(labelling, unit="frames")
    rate, origin = fit_clock(counts, stamps)
    errors = np.abs((stamps - origin) * rate - counts)
    if errors.max() <= (0.51 if strict else 1.0):
        return replace(labelling, clock=Clock(rate, round(origin, 6)))
    if not strict:
        return labelling
    problem = (
        f"{labelling.source}, {places[known[errors.argmax()] // 2]}: seconds and frames disagree. "
        "If you edited one pair of columns, delete the other."
    )
    return replace(labelling, problems=[*labelling.problems, problem])
