"""A frame and its time as users pass them, checked and put in the model's order."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.errors import DataError
from actparse.io.conform import match_channels
from actparse.io.names import listed


class FrameConverter:
    """Remembers how the latest mapping's keys matched the channels, as they seldom change."""

    def __init__(self, channels: Sequence[str]) -> None:
        self.channels = channels
        self.missing = np.full(len(channels), np.nan)
        self._keys: tuple[Any, ...] = ()
        self._positions: list[int | None] = []

    def read(self, values: Any) -> Floats:
        """A fresh (channels,) array, with NaN for what is missing or infinite."""
        channels = self.channels
        if values is None:
            return self.missing
        if isinstance(values, str):
            # Another model's hard label, whose classes are the channels.
            values = dict.fromkeys(channels, 0.0) | {values: 1.0}
        if hasattr(values, "keys"):
            values = self._by_name(dict(values))
        try:
            frame = np.array(values, dtype=float, ndmin=1)
        except (TypeError, ValueError, OverflowError) as error:
            raise DataError(f"A frame must hold numbers: {error}.") from error
        if frame.shape != self.missing.shape:
            raise DataError(
                f"A frame has shape {frame.shape}, but the model takes {len(channels)} values: "
                f"{listed(channels)}."
            )
        frame[np.isinf(frame)] = np.nan
        return frame

    def _by_name(self, values: Mapping[Any, Any]) -> list[Any]:
        if (keys := tuple(values)) != self._keys or not self._positions:
            positions = match_channels([str(key) for key in keys], self.channels)
            if keys and all(position is None for position in positions):
                raise DataError(
                    f"The frame has {listed(map(str, keys))}, but none of the model's channels: "
                    f"{listed(self.channels)}."
                )
            self._keys, self._positions = keys, positions
        return [None if at is None else values[keys[at]] for at in self._positions]


def read_time(time: Any) -> float | None:
    """A stamp in seconds. One that is not finite counts as absent."""
    if time is None:
        return None
    try:
        seconds = float(time)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A frame's time must be a number of seconds, not {time!r}.") from error
    return seconds if math.isfinite(seconds) else None
