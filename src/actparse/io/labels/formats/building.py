"""What all label readers do with the intervals and events that they find."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.segments import UNKNOWN
from actparse.io import cells, times
from actparse.io.labels.formats.owners import Extent, Owner
from actparse.io.labels.intervals import Interval, Unit
from actparse.io.labels.labelling import Labelling
from actparse.io.signals.time_grid import fit_clock

STARTS, STOPS, POINTS = ("start", "begin", "on"), ("stop", "end", "off"), ("point",)

# Beyond this, a time is a mistake in any unit, and arithmetic on it could overflow.
_LATEST = 1e19


class LabelEvent(NamedTuple):
    """The start or stop of `label`, or a point event. `status` is in lower case."""

    label: str
    status: str
    time: float
    place: str


class Builder:
    """Collects the intervals of one labelling, and what is wrong with them."""

    def __init__(self, source: str, kind: str, owner: Owner) -> None:
        self._source, self._kind, self._owner = source, kind, owner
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

    def add_events(self, events: Iterable[LabelEvent]) -> None:
        """Pair each start with the next stop of the same label."""
        running: dict[str, Interval] = {}
        for label, status, time, place in events:
            if not math.isfinite(time) or status not in (*STARTS, *STOPS, *POINTS):
                self.complain(place, "an event needs a time, and START, STOP or POINT.")
            elif status in POINTS:
                self._points += 1
            elif status in STARTS:
                if label in running:
                    self.complain(running[label].place, f"{label!r} has a START and no STOP.")
                running[label] = Interval(label, time, time, place)
            elif label in running:
                self.add(running.pop(label)._replace(end=time))
            else:
                self.complain(place, f"{label!r} has a STOP and no START.")
        for label, begun in running.items():
            self.complain(begun.place, f"{label!r} has a START and no STOP.")

    def complain(self, place: str, problem: str) -> None:
        """Note a part of the file that cannot be used."""
        self._problems.append(f"{self._source}, {place}: {problem}")

    def finish(self, unit: Unit) -> Labelling:
        """The labelling."""
        if unit == "frames":
            for one in self._intervals:
                if one.start != math.floor(one.start) or one.end != math.floor(one.end):
                    self.complain(one.place, "frame numbers must be whole. Are these seconds?")
        # In a file with several subjects or tiers, one may well have nothing but point events.
        if self._points > 1 and not self._intervals and self._owner.keys.keys() <= {"observation"}:
            self._problems.append(
                f"{self._source} looks like a list of steps with no lengths: each of its "
                f"{self._points} labels ends where it starts. Give each a start and a later end, "
                "or save them as NAME.marks.csv (time,label) or NAME.steps.txt."
            )
        name = self._owner.keys.get("observation")
        where = f"{self._source}, {name!r}" if name else self._source
        remarks = [
            f"{where}: {what}: {count}."
            for count, what in (
                (self._points, "point events, which have no length and are left out"),
                (self._unnamed, f"segments with no label, which count as unknown ({UNKNOWN})"),
            )
            if count
        ]
        owner = self._owner
        return Labelling(
            *(self._source, self._kind, self._intervals, unit),
            keys=owner.keys,
            key_columns=owner.key_columns,
            aliases=owner.aliases,
            problems=self._problems,
            remarks=[*owner.remarks, *remarks],
        )


def extent_of(starts: Floats, ends: Floats) -> Callable[[Sequence[int]], Extent]:
    """The function that gives the first start and last end of some rows."""
    return lambda rows: (float(np.fmin.reduce(starts[rows])), float(np.fmax.reduce(ends[rows])))


def json_time(value: Any) -> float:
    """A number, or the seconds of a date, from a JSON value. NaN if it is neither."""
    if isinstance(value, str):
        if (number := cells.number(value)) is not None:
            return number
        is_moment = cells.is_moment(value)
        return float(times.from_text([value], lambda _: "a label")[0]) if is_moment else math.nan
    return float(value) if isinstance(value, (int, float)) else math.nan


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
    # Other tools' ends may name the last frame, not the one after it.
    fits = [_fit(counts, stamps), *([] if strict else [_fit(counts + known % 2, stamps)])]
    clock, errors = min(fits, key=lambda fit: (round(fit[1].max(), 1), abs(fit[0].origin)))
    if errors.max() <= (0.51 if strict else 1.0):
        return replace(labelling, clock=clock)
    if not strict:
        return labelling
    problem = (
        f"{labelling.source}, {places[known[errors.argmax()] // 2]}: seconds and frames disagree. "
        "Edit both pairs of columns alike, or keep only the pair that you edited."
    )
    return replace(labelling, problems=[*labelling.problems, problem])


def _fit(counts: Floats, stamps: Floats) -> tuple[Clock, Floats]:
    """The clock, and how many frames each stamp is off."""
    rate, origin = fit_clock(counts, stamps)
    return Clock(rate, round(origin, 6)), np.abs((stamps - origin) * rate - counts)
