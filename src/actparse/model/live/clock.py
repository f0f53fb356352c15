"""Placing frames that come on any clock onto a model's even one."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from statistics import median_low
from typing import NamedTuple

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.errors import DataError, UsageError
from actparse.io.options import notice
from actparse.io.times import DOUBTFUL_STEP
from actparse.storage import Count

# A longer gap is a break, after which tracking starts afresh.
BREAK_SECONDS = 120.0
# A stamp further back than this means that the sender's clock was set anew. After a restart,
# a sender may go further back, to send again what it is not sure was received.
_BACKWARD_SECONDS, RESENT_SECONDS = 1.0, 10.0
# A stamp further ahead than these seconds and these usual intervals needs the next to agree.
_JUMP_SECONDS, _JUMP_INTERVALS = 0.5, 5
# Stamps that keep coming this many periods apart are not in seconds.
_DOUBTFUL_PERIODS = 100
# A clock has stopped when one stamp is repeated for the frames of this many seconds.
_STOPPED_SECONDS = 2.0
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


_NEXT = FramePlacement()


@dataclass
class LiveClock:
    """Counts the model's frames. A jump in the stamps is believed once the next stamp agrees."""

    clock: Clock
    frames: Count = 0
    latest: float | None = None  # the latest stamp that was believed
    suspect: float | None = None  # a stamp that jumped, and awaits the next
    held: Floats | None = None  # its frame
    leaps: Count = 0  # stamps in a row that were too far apart to be seconds
    intervals: list[float] = field(default_factory=list)
    usual: float = 0.0  # their median
    repeats: Count = 0  # of the latest stamp
    most_repeats: Count = 0  # of an earlier one
    is_stopped: bool = False
    backward: float = _BACKWARD_SECONDS
    outage: float = 0.0  # seconds that pass unobserved before the next frame, unless it is stamped

    def admit(self, frame: Floats, time: float | None) -> list[tuple[Floats, float | None]]:
        """The frames to `place` now: none if the stamp jumps, and then two with the next."""
        if time is None or self.latest is None or self.clock.rate is None:
            return [(frame, time)]
        step, period = time - self.latest, self.clock.period
        usual, suspect, held = self.usual or period, self.suspect, self.held
        if -self.backward < step <= max(_JUMP_SECONDS, _JUMP_INTERVALS * max(usual, period)):
            self.suspect, self.held, self.leaps = None, None, 0
            if held is not None and step > 1.5 * usual:  # Only its stamp was wrong.
                return [(held, self.latest + usual), (frame, time)]
            return [(frame, time)]
        step = step if suspect is None else time - suspect
        if held is not None and 0 <= step < self._leap:
            self.suspect, self.held, self.leaps = None, None, 0
            return [(held, suspect), (frame, time)]
        self.suspect, self.held = time, frame
        self.leaps = self.leaps + 1 if step >= self._leap else 0
        if self.leaps >= (4 if self.intervals else 2):
            raise DataError(
                f"The time stamps are {step:g} apart, but the model takes {self.clock.rate:g} "
                "frames a second. Give them in seconds, or name their unit with --time-unit."
            )
        return []

    def place(self, time: float | None) -> FramePlacement:
        """Account for one frame of the source, whose stamp is believed."""
        if (rate := self.clock.rate) is None:
            placement = _NEXT
        elif time is not None:
            placement = self._stamped(time, rate)
        elif self.outage:
            placement = self._after_outage(round(self.outage * rate))
        elif self.latest is None:
            placement = _NEXT
        else:
            placement = self._stamped(self.latest + (self.usual or self.clock.period), rate)
        self.frames, self.outage = self.frames + placement.before + placement.used, 0.0
        return placement

    def frame_at(self, time: float | None) -> int:
        """The frame in which a moment lies. None is the latest, or the first if there is none."""
        latest = max(self.frames - 1, 0)
        if time is None or not self.frames:
            return latest
        if self.clock.rate is None:
            return math.floor(time)
        # Frames often take longer to arrive than hard events, and may be in an outage.
        if (early := time - self.clock.seconds(self.frames)) > self._longest_gap:
            raise UsageError(
                f"The event is stamped {early:,.0f} s after the latest frame. "
                "Give its time on the clock of the frames, in their unit."
            )
        frame = math.floor((time - self.clock.origin) * self.clock.rate + 0.25)
        # Jitter can put the latest stamp a little past its frame.
        return min(frame, latest) if self.latest is not None and time <= self.latest else frame

    @property
    def _leap(self) -> float:
        return max(DOUBTFUL_STEP, _DOUBTFUL_PERIODS * self.clock.period, 2 * self.usual)

    @property
    def _longest_gap(self) -> float:
        return max(BREAK_SECONDS, 10 * self.clock.period)

    def _after_outage(self, lost: int) -> FramePlacement:
        time = self.clock.seconds(self.frames + lost)
        self.latest = None if self.latest is None else time
        if self.outage < self._longest_gap:
            return FramePlacement(before=lost, dropped=True)
        self.clock, self.frames = Clock(self.clock.rate, time), 0
        return FramePlacement(afresh=True)

    def _stamped(self, time: float, rate: float) -> FramePlacement:
        if self.latest is None:
            self.clock, self.latest = Clock(rate, time - self.frames / rate), time
            return _NEXT
        interval = time - self.latest
        if self.repeats or not interval:
            self._count_repeats(interval, rate)
        if not -self.backward < interval < self._longest_gap:
            self.clock, self.frames, self.latest = Clock(rate, time), 0, time
            self.backward = _BACKWARD_SECONDS
            return FramePlacement(afresh=True)
        if interval > 0:
            self.latest, self.backward = time, _BACKWARD_SECONDS
            if interval < self._leap:
                self.intervals = [*self.intervals[1 - _KEPT_INTERVALS :], interval]
                self.usual = median_low(self.intervals)
        usual = self.usual * rate or 1.0
        ahead = (time - self.clock.origin) * rate - self.frames
        if abs(usual - 1) < 0.3 and abs(ahead) < _JITTER:
            return _NEXT
        before = math.floor(ahead + min(usual, 1.0) / 2)
        if before < 0:
            return FramePlacement(used=False)
        slower_source = usual > 1.1 and interval * rate < 1.5 * usual
        return FramePlacement(before=before, dropped=not slower_source)

    def _count_repeats(self, interval: float, rate: float) -> None:
        if interval:
            # A coarse clock repeats each of its stamps about as often.
            if 0 < interval <= _STOPPED_SECONDS:
                self.most_repeats = max(self.most_repeats, self.repeats)
            self.repeats, self.is_stopped = 0, False
            return
        self.repeats += 1
        if self.repeats > max(_STOPPED_SECONDS * rate, 3 * self.most_repeats, 10):
            if not self.is_stopped:
                notice("The clock has stopped at %s, so no frame is tracked.", self.latest)
            self.is_stopped = True
