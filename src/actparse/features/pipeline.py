"""From a recording's values to one-byte features."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats, Ints
from actparse.errors import DataError
from actparse.features.signals import SignalTransform
from actparse.features.windows import WindowBuffer, Windows, describe, empty_buffer
from actparse.storage import require

LONGEST_UNIT = 64
_FARTHEST_WINDOW = 100  # units
_BLOCK = 1024


class FeaturePipeline(NamedTuple):
    """Signals, then statistics over their windows. `unit` is the finest time scale, in frames."""

    signals: SignalTransform
    windows: Windows
    unit: int
    channels: int

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.windows.gains)

    def check(self, channels: int) -> None:
        """Raise `ValueError` unless it takes `channels`, and the kernels stay in their arrays."""
        require(self.channels == channels and 1 <= self.unit <= LONGEST_UNIT, "sizes")
        self.signals.check(channels)
        self.windows.check(len(self.signals.partners), _FARTHEST_WINDOW * self.unit)

    def checked(self, given: ArrayLike) -> Floats:
        """`given` as the (frames, channels) array that the kernels take."""
        values = np.ascontiguousarray(given, float)
        if values.shape[1:] != (self.channels,) or not len(values):
            raise DataError(
                f"The values have shape {values.shape}; expected (frames, {self.channels})."
            )
        return values

    def buffer(self) -> WindowBuffer:
        """The running sums before any frame."""
        return empty_buffer(self.signals, self.windows, self.channels)

    def at(self, values: Floats, frames: Ints, buffer: WindowBuffer | None = None) -> Ints:
        """The features of the rising `frames`. With the same `buffer`, a later call goes on."""
        codes = np.empty((len(frames), self.width), np.int8)
        describe(self.signals, self.windows, buffer or self.buffer(), values, frames, codes)
        return codes

    def blocks(self, values: Floats, stride: int) -> Iterator[tuple[slice, Ints]]:
        """The features of every `stride`th frame, a block of rows at a time."""
        buffer, frames = self.buffer(), np.arange(0, len(values), stride)
        for begin in range(0, len(frames), _BLOCK):
            rows = slice(begin, min(begin + _BLOCK, len(frames)))
            yield rows, self.at(values, frames[rows], buffer)
