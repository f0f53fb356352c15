"""What every method's tracker does: channels, the clock, the steps so far and events."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.arrays import Floats
from actparse.data.records import Deviation, Event, State
from actparse.errors import DataError
from actparse.inference.online.history import FrameEstimate, SegmentHistory
from actparse.io.conform import match_channels
from actparse.io.names import listed
from actparse.model.live.clock import LiveClock

if TYPE_CHECKING:
    from actparse.model.base import Model

__all__ = ["FrameEstimate", "ModelTracker"]


class ModelTracker(ABC):
    """One frame in, the present out. Get one from `Model.track`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.actions = model.actions
        self._missing = np.full(len(model.channels), np.nan)
        self._latest: Floats = self._missing
        self._keys: tuple[Any, ...] = ()
        self._positions: list[int | None] = []
        self.reset()

    def reset(self) -> None:
        """Forget all frames."""
        self._time = LiveClock(self.model.rate)
        self._begin()

    def update(self, values: Any, time: float | None = None) -> State:
        """Take one frame: values in the order of `model.channels`, or a mapping by channel.

        NaN, None and absent channels are missing, and so is a frame that is None. With `time` in
        seconds, frames may be dropped or come at any rate; frame numbers are then the model's.
        """
        frame, time = self._frame(values), _checked_time(time)
        placement = self._time.place(time)
        if placement.afresh:
            self._begin()
        self._story.clock = clock = self._time.clock
        filler = self._missing if placement.dropped else self._latest
        frames = [filler] * placement.before + [frame] * placement.used
        events: list[Event] = []
        deviations: list[Deviation] = []
        for seen, each in enumerate(frames, self._time.frames - len(frames) + 1):
            self._belief = self._step(each)
            events += (fresh := self._story.update(self._belief, seen))
            deviations += self._deviations(seen, fresh)
        self._latest = frame
        index = self._time.frames - 1
        now = clock.seconds(index) if time is None else time
        return self._belief.state(
            self.actions, index, now, self._story.segments, events, deviations
        )

    @abstractmethod
    def _restart(self) -> None:
        """Set up the method's state before any frame."""

    @abstractmethod
    def _step(self, values: Floats) -> FrameEstimate:
        """Take the model's next frame, which is (channels,) with NaN where missing."""

    def _deviations(self, seen: int, events: Sequence[Event]) -> Sequence[Deviation]:
        """Departures from the task that have become clear with frame number `seen - 1`."""
        return ()

    def _begin(self) -> None:
        self._story = SegmentHistory(self.actions, self._time.clock)
        self._latest = self._missing
        self._belief = FrameEstimate(None, np.zeros(len(self.actions)), 0.0)
        self._restart()

    def _frame(self, values: Any) -> Floats:
        channels = self.model.channels
        if values is None:
            return self._missing
        if isinstance(values, str):
            # Another model's hard label, whose classes are the channels.
            values = dict.fromkeys(channels, 0.0) | {values: 1.0}
        if hasattr(values, "keys"):
            values = self._by_name(dict(values))
        try:
            frame = np.array(values, dtype=float, ndmin=1)
        except (TypeError, ValueError, OverflowError) as error:
            raise DataError(f"A frame must hold numbers: {error}.") from error
        if frame.shape != self._missing.shape:
            raise DataError(
                f"A frame has shape {frame.shape}, but the model takes {len(channels)} values: "
                f"{listed(channels)}."
            )
        frame[np.isinf(frame)] = np.nan
        return frame

    def _by_name(self, values: Mapping[Any, Any]) -> list[Any]:
        if (keys := tuple(values)) != self._keys or not self._positions:
            positions = match_channels([str(key) for key in keys], self.model.channels)
            if keys and all(position is None for position in positions):
                raise DataError(
                    f"The frame has {listed(map(str, keys))}, but none of the model's channels: "
                    f"{listed(self.model.channels)}."
                )
            self._keys, self._positions = keys, positions
        return [None if at is None else values[keys[at]] for at in self._positions]


def _checked_time(time: Any) -> float | None:
    if time is None:
        return None
    try:
        seconds = float(time)
    except (TypeError, ValueError, OverflowError) as error:
        raise DataError(f"A frame's time must be a number of seconds, not {time!r}.") from error
    return seconds if math.isfinite(seconds) else None
