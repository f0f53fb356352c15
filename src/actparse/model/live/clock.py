"""Placing frames that come on any clock onto a model's even one."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from actparse.data.clock import Clock
from actparse.storage import Count

# A longer gap is a break, after which tracking starts afresh.
BREAK_SECONDS = 120.0
# A stamp further back than this means that the sender's clock was set anew.
_BACKWARD_SECONDS = 1.0
# On a source at the model's rate, a frame less than this many periods off is only jitter.
_JITTER = 0.75
# The source's period is the median of this many intervals, so that a dropped frame leaves it alone.
_KEPT_INTERVALS = 9


class FramePlacement(NamedTuple):
    """What to do with a frame. `before` of the model's frames pass before it."""

    used: bool = True
    before: int = 0
    dropped: bool = False  # those frames are missing, rather than between two of a slower source
    afresh: bool = False


@dataclass
class LiveClock:
    """Counts the model's frames. A jump in the stamps is believed once the next stamp agrees."""

    clock: Clock
    frames: Count = 0
    latest: float | None = None  # the latest stamp that was believed
    suspect: float | None = None  # a stamp that jumped, and awaits the next
    intervals: list[float] = field(default_factory=list)

    def place(self, time: float | None) -> FramePlacement:
        """Account for one frame of the source."""
        placement = FramePlacement() if time is None else self._stamped(time)
        if time is None and self.latest is not None:
            placement = self._stamped(self.latest + self._usual_interval())
        self.frames += placement.before + placement.used
        return placement

    def _usual_interval(self) -> float:
        return median_low(self.intervals) if self.intervals else self.clock.period

    def _stamped(self, time: float) -> FramePlacement:
        rate, period = self.clock.rate, self.clock.period
        if rate is None:
            return FramePlacement()
        if self.latest is None:
            self.clock, self.latest = Clock(rate, time - self.frames * period), time
            return FramePlacement()
        longest = max(BREAK_SECONDS, 10 * period)
        if not -_BACKWARD_SECONDS < time - self.latest < longest:
            if self.suspect is None or not 0 <= time - self.suspect < longest:
                self.suspect = time
                return FramePlacement(used=False)
            self.clock, self.frames = Clock(rate, time), 0
            self.latest, self.suspect = time, None
            return FramePlacement(afresh=True)
        self.suspect = None
        return self._on_grid(time, time - self.latest, rate)

    def _on_grid(self, time: float, interval: float, rate: float) -> FramePlacement:
        """Place a stamp that is believed, `interval` seconds after the one before."""
        if interval > 0:
            self.intervals = [*self.intervals[1 - _KEPT_INTERVALS :], interval]
            self.latest = time
        usual = self._usual_interval() * rate
        ahead = (time - self.clock.origin) * rate - self.frames
        if abs(usual - 1) < 0.3 and abs(ahead) < _JITTER:
            return FramePlacement()
        before = math.floor(ahead + min(usual, 1.0) / 2)
        if before < 0:
            return FramePlacement(used=False)
        slower_source = usual > 1.1 and interval * rate < 1.5 * usual
        return FramePlacement(before=before, dropped=not slower_source)
