"""A model's channels, out of live rows that name their values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.io import cells
from actparse.io.names import match_channels
from actparse.io.signals.poses import PointFilter, PointMemory


class ChannelPicker:
    """Takes `channels` from rows whose columns are called `names`.

    `found` holds the channels that are among them, and `columns` the column of each of those.
    `part` is `found` as an array if those are only some of the channels, and otherwise None.
    """

    def __init__(
        self,
        names: Sequence[str],
        channels: Sequence[str],
        memory: PointMemory,
        *,
        markers: bool = False,
    ) -> None:
        positions = match_channels(names, channels)
        self.found = [channel for channel, at in enumerate(positions) if at is not None]
        self.columns = [at for at in positions if at is not None]
        self._width = len(channels)
        self.part = np.array(self.found) if 0 < len(self.found) < self._width else None
        # A point's confidence counts even if the model does not take it.
        self._others = sorted(PointFilter(names, markers=markers).columns - set(self.columns))
        read = [names[at] for at in (*self.columns, *self._others)]
        self._filter = PointFilter(read, markers=markers, memory=memory)
        self._has_points = bool(self._filter.columns)

    def pick(self, row: Sequence[Any], numbers: Callable[[list[Any]], Floats]) -> Floats:
        """The (channels,) frame, NaN where absent or unseen. `numbers` converts the cells."""
        given = [row[at] for at in self.columns]
        if self._others:
            given += [None if _is_text(row[at]) else row[at] for at in self._others]
        values = numbers(given)
        if self._has_points:
            values = self._filter.apply(values[None])[0]
        if len(self.found) == self._width:
            return values[: self._width]
        frame = np.full(self._width, np.nan)
        frame[self.found] = values[: len(self.found)]
        return frame


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and cells.reading(cell) is None and not cells.is_value(cell)
