"""The seconds of rows that come one at a time. Unlike `timing`, this never looks ahead.

It repairs what the source says. Placing those seconds on a model's frames is the tracker's job.
"""

from __future__ import annotations

import math
from collections import deque
from statistics import median_low

import numpy as np

from actparse.arrays import Floats
from actparse.io.signals import counters

# With no rate, a jump in the counter is given as missing frames, but no more than these.
_MOST_LOST = 10_000


class LiveTimes:
    """Times for rows, by their stamps, their counter or their number.

    `model_rate` is assumed where nothing states a rate. `begin` is the time of the first row of a
    source with no stamps, if it continues an earlier one.
    """

    def __init__(self, model_rate: float | None, begin: float | None) -> None:
        self._model_rate, self._begin = model_rate, begin
        self._position, self._stride = -1.0, 0
        self._number: float | None = None
        self._raw, self._overflow = math.nan, 0.0
        # The stamp that the latest rows share, and how many they are.
        self._stamp: float | None = None
        self._sharing = 0
        self._packets: deque[tuple[float, int]] = deque(maxlen=9)
        self._values: Floats = np.empty(0)
        self._only_copies = True

    @property
    def is_stuck(self) -> bool:
        """Whether there were several rows, and all had the same stamp."""
        return self._sharing > 1 and not self._packets

    def unwrapped(self, stamp: float) -> float:
        """A stamp in ticks, as if the device's clock had never overflowed."""
        self._overflow += float(counters.overflow(self._raw, stamp))
        self._raw = stamp
        return stamp + self._overflow

    def by_stamp(self, stamp: float, values: Floats, rate: float | None) -> float:
        """The stamp, but rows that share one are spread as those before them were."""
        period = 1 / (rate or self._model_rate or math.inf)
        previous, self._values = self._values, values
        if self._stamp is None or not 0 <= stamp - self._stamp <= 0.1 * period:
            if self._stamp is not None:
                self._packets.append((stamp - self._stamp, self._sharing))
            self._stamp, self._sharing = stamp, 1
            return stamp
        self._sharing += 1
        self._only_copies = self._only_copies and np.array_equal(previous, values, equal_nan=True)
        if self._only_copies or (stamp > self._stamp and not self._packets):
            return stamp
        span = 1.0
        # The first stamp may have begun before the first row, so its count says little.
        if packets := list(self._packets)[len(self._packets) < 9 :]:
            span, count = (median_low(column) for column in zip(*packets, strict=True))
            if count == 1 or span < 1.5 * period:
                return stamp
            period = span / count
        elif self._packets:
            span, count = self._packets[0]
            if span < 1.5 * period:
                return stamp
            period = min(period, span / count)
        return self._stamp + min((self._sharing - 1) * period, max(span - period / 2, 0))

    def by_counter(
        self, number: float, first: int, rate: float | None, *, counts_frames: bool
    ) -> tuple[float | None, int]:
        """The time of the row with this number, or else how many frames were lost before it."""
        step = 1.0
        if self._number is not None:
            step = number - self._number
            if step < 0:
                step = float(counters.counter_steps(np.array([self._number, number]))[0])
            if not (counts_frames and rate):
                self._stride = math.gcd(self._stride, round(step))
                step /= self._stride or 1
        elif self._begin is None and self._position < 0:
            step += first
        is_first, self._number = self._number is None, number
        self._position += step
        if rate := rate or self._model_rate:
            return (self._begin or 0.0) + self._position / rate, 0
        return None, 0 if is_first else int(min(max(step - 1, 0), _MOST_LOST))

    def by_order(self, rate: float | None) -> float | None:
        """The time of a row with no stamp and no number: at `rate`, until stamps come."""
        if self._number is not None:
            return None
        self._position += 1
        if self._stamp is not None or not rate:
            return None
        return (self._begin or 0.0) + self._position / rate
