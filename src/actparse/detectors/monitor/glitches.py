"""Values that a sensor sends when it has none: wild numbers, and zeros."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Float64s, Floats, Int64s, Ints
from actparse.jit import kernel
from actparse.storage import Count, require, require_shape, require_within


class GlitchFilter(NamedTuple):
    """`limits` is (2, channels). A value outside them is missing, for up to `patience` frames.

    One that stays there is no glitch, but a signal unlike training. Channels with the same number
    in `groups` are missing while all of them are exactly 0; -1 marks those for which 0 is usual.
    """

    limits: Float64s
    patience: Count
    groups: Int64s

    def check(self, channels: int) -> None:
        """Raise `ValueError` unless it takes so many channels."""
        require(self.limits.shape == (2, channels), "limits")
        require_shape(self.groups, (channels,), "groups")
        require_within(self.groups, -1, channels, "groups")


@kernel
def without_glitches(glitches: GlitchFilter, values: Floats, ages: Ints) -> Floats:
    """A copy of (frames, channels) with NaN for each glitch. No later frame is used.

    `ages` counts for how many frames each channel has been outside its limits, and is updated.
    """
    clean = values.copy()
    for row in range(len(clean)):
        clean_frame(glitches.limits, glitches.patience, glitches.groups, clean[row], ages)
    return clean


@kernel
def clean_frame(
    limits: Floats, patience: int, groups: Ints, frame: Floats, ages: Ints
) -> tuple[int, int]:
    """The same for one frame, in place. Returns how many values it had, and how many it keeps."""
    alive, given, kept = np.zeros(len(groups) + 1, np.bool_), 0, 0
    alive[-1] = True
    for channel in range(len(groups)):
        alive[groups[channel]] |= abs(frame[channel]) > 0
    for channel in range(len(groups)):
        value = frame[channel]
        if value != value:
            continue
        given += 1
        if alive[groups[channel]]:
            wild = value < limits[0, channel] or value > limits[1, channel]
            ages[channel] = ages[channel] + 1 if wild else 0
        if not alive[groups[channel]] or 0 < ages[channel] <= patience:
            frame[channel] = np.nan
        else:
            kept += 1
    return given, kept
