"""A model's channels, out of live rows that name their values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.io.names import match_channels
from actparse.io.signals.poses import PointFilter


class ChannelPicker:
    """Takes `channels` from rows whose columns are called `names`.

    `found` holds the channels that are among them, and `columns` the column of each of those.
    """

    def __init__(self, names: Sequence[str], channels: Sequence[str]) -> None:
        positions = match_channels(names, channels)
        self.found = [channel for channel, at in enumerate(positions) if at is not None]
        self.columns = [at for at in positions if at is not None]
        self._width = len(channels)
        # A point's confidence counts even if the model does not take it.
        self._read = [*self.columns, *sorted(PointFilter(names).columns - set(self.columns))]
        self._filter = PointFilter([names[at] for at in self._read])

    def pick(self, row: Sequence[Any], numbers: Callable[[list[Any]], Floats]) -> Floats:
        """The (channels,) frame, NaN where absent or unseen. `numbers` converts the cells."""
        values = self._filter.apply(numbers([row[at] for at in self._read])[None])[0]
        if len(self.found) == self._width:
            return values[: self._width]
        frame = np.full(self._width, np.nan)
        frame[self.found] = values[: len(self.found)]
        return frame
