"""A frame and its time as users pass them, checked and put in the model's order."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.errors import DataError
from actparse.io.names import listed
from actparse.io.signals.live.channels import ChannelPicker
from actparse.io.signals.poses import PointFilter, PointMemory
from actparse.io.times import epoch_ticks

_MOST_PICKERS = 64


class FrameConverter:
    """Remembers how each mapping's keys matched the channels, as they seldom change."""

    def __init__(self, channels: Sequence[str], points: PointMemory) -> None:
        self.channels, self.points = channels, points
        self.missing = np.full(len(channels), np.nan)
        self._filter = PointFilter(channels, memory=points)
        self._pickers: dict[tuple[Any, ...], ChannelPicker] = {}

    def read(self, values: Any) -> tuple[Floats, Ints | None]:
        """A fresh (channels,) array, with NaN for what is missing, unseen or infinite.

        With it come the channels that a mapping names, if those are only some.
        """
        channels = self.channels
        if values is None:
            return self.missing, None
        if isinstance(values, str):
            # Another model's hard label, whose classes are the channels.
            values = dict.fromkeys(channels, 0.0) | {values: 1.0}
        if hasattr(values, "keys"):
            return self._by_name(dict(values))
        frame = _numbers(values)
        if frame.shape != self.missing.shape:
            raise DataError(
                f"A frame has shape {frame.shape}, but the model takes {len(channels)} values: "
                f"{listed(channels)}."
            )
        return self._filter.apply(frame[None])[0], None

    def _by_name(self, values: Mapping[Any, Any]) -> tuple[Floats, Ints | None]:
        if (picker := self._pickers.get(keys := tuple(values))) is None:
            picker = ChannelPicker([str(key) for key in keys], self.channels, self.points)
            if keys and not picker.found:
                raise DataError(
                    f"The frame has {listed(map(str, keys))}, but none of the model's channels: "
                    f"{listed(self.channels)}."
                )
            if len(self._pickers) == _MOST_PICKERS:
                self._pickers.clear()
            self._pickers[keys] = picker
        return picker.pick(list(values.values()), _named_numbers), picker.part


def read_time(time: Any) -> float | None:
    """A stamp in seconds. A date's unit goes by its size, as in files. NaN counts as absent."""
    if time is None:
        return None
    try:
        seconds = float(time)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A frame's time must be a number of seconds, not {time!r}.") from error
    return seconds / epoch_ticks(seconds) if math.isfinite(seconds) else None


def _numbers(values: Any) -> Floats:
    try:
        frame = np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A frame must hold numbers: {error}.") from error
    frame[np.isinf(frame)] = np.nan
    return frame


def _named_numbers(values: list[Any]) -> Floats:
    if (frame := _numbers(values)).ndim > 1:
        raise DataError("A frame must hold one number for each channel.")
    return frame
