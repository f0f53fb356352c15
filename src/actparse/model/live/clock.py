"""Placing frames that come on any clock onto a model's even one."""

from __future__ import annotations

import math
from collections import deque
from statistics import median_low
from typing import Any, NamedTuple

from actparse.data.clock import Clock

# A longer gap is a break, after which tracking starts afresh.
BREAK_SECONDS = 120.0
# A stamp further back than this means that the sender's clock was set anew.
_BACKWARD_SECONDS = 1.0
# On a source at the model's rate, a frame less than this many periods off is only jitter.
_JITTER = 0.75


class FramePlacement(NamedTuple):
    """What to do with a frame. `before` of the model's frames pass before it."""

    used: bool = True
    before: int = 0
    dropped: bool = False  # those frames are missing, rather than between two of a slower source
    afresh: bool = False


class LiveClock:
    """Counts the model's frames. A jump in the stamps is believed once the next stamp agrees."""

    def __init__(self, rate: float | None) -> None:
        self.clock = Clock(rate)
        self.frames = 0
        self._latest: float | None = None
        self._suspect: float | None = None
        self._intervals: deque[float] = deque(maxlen=9)

    def place(self, time: float | None) -> FramePlacement:
        """Account for one frame of the source."""
        placement = FramePlacement() if time is None else self._stamped(time)
        if time is None and self._latest is not None:
            placement = self._stamped(self._latest + self._usual_interval())
        self.frames += placement.before + placement.used
        return placement

    def _usual_interval(self) -> float:
        return median_low(self._intervals) if self._intervals else self.clock.period

    def _stamped(self, time: float) -> FramePlacement:
        rate, period = self.clock.rate, self.clock.period
        if rate is None:
            return FramePlacement()
        if self._latest is None:
            self.clock, self._latest = Clock(rate, time - self.frames * period), time
            return FramePlacement()
        longest = max(BREAK_SECONDS, 10 * period)
        if not -_BACKWARD_SECONDS < time - self._latest < longest:
            if self._suspect is None or not 0 <= time - self._suspect < longest:
                self._suspect = time
                return FramePlacement(used=False)
            self.clock, self.frames = Clock(rate, time), 0
            self._latest, self._suspect = time, None
            return FramePlacement(afresh=True)

        interval, self._suspect = time - self._latest, None
        if interval > 0:
            self._intervals.append(interval)
            self._latest = time
        usual = self._usual_interval() * rate
        ahead = (time - self.clock.origin) * rate - self.frames
        if abs(usual - 1) < 0.3 and abs(ahead) < _JITTER:
            return FramePlacement()
        before = math.floor(ahead + min(usual, 1.0) / 2)
        if before < 0:
            return FramePlacement(used=False)
        slower_source = usual > 1.1 and interval * rate < 1.5 * usual
        return FramePlacement(before=before, dropped=not slower_source)

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        return {
            "origin": self.clock.origin,
            "frames": self.frames,
            "stamps": [self._latest, self._suspect],
            "intervals": list(self._intervals),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from `snapshot`."""
        self.clock = Clock(self.clock.rate, float(snapshot["origin"]))
        self.frames = int(snapshot["frames"])
        stamps = (None if stamp is None else float(stamp) for stamp in snapshot["stamps"])
        self._latest, self._suspect = stamps
        self._intervals.extend(map(float, snapshot["intervals"]))
