"""Counters and clocks that overflow or start again, as ones that keep rising."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats

# Where counters of 8, 16 and 32 bits overflow, and the longest dropout believed across that.
_OVERFLOWS = ((2**8, 16), (2**16, 1000), (2**32, 1000))
_CLOCK_OVERFLOW = 2**32
# Rows may arrive this many frames out of order; more is a clock that was reset.
DISORDER = 10


def counter_steps(numbers: Floats) -> Floats:
    """How many frames each row lies after the one before. A counter that restarts loses none.

    >>> counter_steps(np.array([253.0, 254, 1, 4, 3, 50, 0])).tolist()
    [1.0, 3.0, 3.0, -1.0, 47.0, 1.0]
    """
    steps = np.diff(numbers)
    back = np.flatnonzero(steps < 0)
    if len(back):
        falls = steps[back]
        mended = np.where((falls >= -DISORDER) & (numbers[back + 1] > 1), falls, 1.0)
        for size, longest in _OVERFLOWS:
            overflows = (numbers[back] < size) & (falls + size > 0) & (falls + size <= longest)
            mended[overflows] = falls[overflows] + size
        steps[back] = mended
    return steps


def unwrapped_counter(numbers: Floats) -> Floats:
    """The numbers as if the counter had gone on. NaN stays NaN."""
    if (numbers[1:] >= numbers[:-1]).all():
        return numbers
    known = np.isfinite(numbers)
    if not (np.diff(given := numbers if known.all() else numbers[known]) < 0).any():
        return numbers
    unwrapped = numbers.copy()
    unwrapped[known] = np.cumsum(np.concatenate([given[:1], counter_steps(given)]))
    return unwrapped


def overflow(before: Floats | float, after: Floats | float) -> Floats | float:
    """What a device's 32-bit clock lost between two stamps: nothing, or its whole range."""
    is_full = (before < _CLOCK_OVERFLOW) & (before - after > 0.99 * _CLOCK_OVERFLOW)
    return is_full * float(_CLOCK_OVERFLOW)


def unwrapped_stamps(stamps: Floats) -> Floats:
    """The stamps of a 32-bit clock as if it had gone on."""
    if not (stamps[1:] < stamps[:-1]).any():
        return stamps
    return stamps + np.concatenate([[0], np.cumsum(overflow(stamps[:-1], stamps[1:]))])
