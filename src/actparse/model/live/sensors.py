"""Merging messages that each bring some of the channels, at their own rates, into frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from actparse.arrays import Bools, Float64s, Floats, Ints
from actparse.io.names import listed
from actparse.io.options import notice
from actparse.storage import Count

# A channel is overdue after this many of its own intervals, but a network may delay it this long.
_PATIENCE, _LEAST_PATIENCE_SECONDS = 2.5, 0.25
# Until its second message, a sensor is waited for this long.
_FIRST_PATIENCE_SECONDS = 1.0
# A sensor takes the lead if its intervals are less than this share of the leader's.
_FASTER = 0.75
_OTHER_CLOCK_SECONDS = 2.0
# A channel that has had no value in the frames of this many seconds is reported.
_AWAITED_SECONDS, _USUAL_RATE = 5.0, 30.0


@dataclass(eq=False)
class SensorMerger:
    """Holds each channel's latest value. The fastest sensor leads: its messages make the frames.

    Were every message to make one, a slow sensor would take frames from the fast one, whose motion
    would stutter. No sensor's stamps are compared with another's, since their delays differ.
    The arrays are by channel, and NaN where not known.
    """

    values: Float64s
    stamps: Float64s  # of its latest message
    arrivals: Float64s  # the leader's stamp when that came
    intervals: Float64s  # (3, channels): between its latest stamps
    patience: Float64s  # the seconds for which its value is held
    alone_since: Float64s  # its first stamp since the leader's latest message
    lead: Bools
    warned: bool = False

    @classmethod
    def after(cls, frame: Floats, time: float | None) -> Self:
        """One that goes on from a whole frame."""
        known, unknown = ~np.isnan(frame), np.full(len(frame), np.nan)
        stamps = np.where(known, np.nan if time is None else time, np.nan)
        patience = np.full(len(frame), _FIRST_PATIENCE_SECONDS)
        intervals = np.tile(unknown, (3, 1))
        return cls(frame.astype(float), stamps, stamps.copy(), intervals, patience, unknown, known)

    def add(self, values: Floats, given: Ints, time: float, now: float) -> bool:
        """Take a message's `given` channels. Returns whether it makes a frame, at its `time`."""
        first, before = given[0], self.stamps[given[0]]
        if (interval := time - before) > 0:
            earlier = np.nan_to_num(self.intervals[1:, first], nan=interval).tolist()
            self.intervals[:, given] = [[each] for each in (*earlier, interval)]
            self.patience[given] = max(_PATIENCE * self._interval(first), _LEAST_PATIENCE_SECONDS)
        self.values[given], self.stamps[given] = values[given], time
        if self._leads(given, time):
            self.lead[:], self.alone_since[:] = False, np.nan
            self.lead[given], self.arrivals[given] = True, time
            return True
        self.arrivals[given] = now
        self.alone_since[given] = np.fmin(self.alone_since[first], time)
        if min(abs(time - now), abs(before - now) - interval) > _OTHER_CLOCK_SECONDS:
            if not self.warned:
                notice("Two sensors' stamps are %.1f s apart. Put them on one clock.", time - now)
            self.warned = True
        return False

    def overdue(self, time: float) -> Bools:
        """The channels that have come, but not for too long."""
        return ~self.lead & (time - self.arrivals > self.patience)

    def frame(self, time: float) -> Floats:
        """The values that hold at the leader's `time`."""
        return np.where(self.overdue(time), np.nan, self.values)

    def _interval(self, channel: int) -> float:
        return float(np.sort(self.intervals[:, channel])[1])

    def _leads(self, given: Ints, time: float) -> bool:
        if self.lead[given].any() or not self.lead.any():
            return True
        leader, own = int(self.lead.argmax()), self._interval(given[0])
        is_faster = own > 0 and not own >= _FASTER * self._interval(leader)
        return is_faster or bool(time - self.alone_since[given[0]] > self.patience[leader])


@dataclass(eq=False)
class Attendance:
    """Which channels have never had a value, and which have been reported as absent."""

    unheard: Ints
    frames: Count = 0
    reported: list[int] = field(default_factory=list)

    def note(self, frame: Floats, passed: int) -> None:
        """Take a frame, with which `passed` of the model's frames have passed."""
        if len(self.unheard):
            self.unheard = self.unheard[np.isnan(frame[self.unheard])]
            self.frames += passed

    def absent(
        self, channels: Sequence[str], rate: float | None, overdue: Bools | None
    ) -> list[str]:
        """The channels that are `overdue`, or never came. Each is given notice of once."""
        late = [] if overdue is None else np.flatnonzero(overdue).tolist()
        is_due = len(self.unheard) and self.frames > _AWAITED_SECONDS * (rate or _USUAL_RATE)
        if not (late or is_due):
            return []
        never = self.unheard.tolist() if is_due else []
        for found, what in ((never, "have had no value yet"), (late, "have stopped coming")):
            if fresh := sorted(set(found) - set(self.reported)):
                self.reported += fresh
                names = listed(channels[at] for at in fresh)
                notice("The channels %s %s, and count as missing.", names, what)
        return [channels[at] for at in sorted({*never, *late})]
