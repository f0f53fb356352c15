"""The tracker of every method: frames and their clock in, the steps so far and events out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.records import Deviation, Event, SignalStatus, State
from actparse.inference.online.history import FrameEstimate, SegmentHistory
from actparse.inference.online.settings import DEFAULT_TRACKING, TrackingSettings
from actparse.io.signals.poses import PointMemory
from actparse.model.live.clock import LiveClock
from actparse.model.live.frames import FrameConverter, read_time
from actparse.model.schema import Schema


class FrameEstimator(Protocol):
    """The part of tracking that is a method's own: its memory of one stream of frames."""

    def update(self, values: Floats) -> FrameEstimate:
        """Take the model's next frame, which is (channels,) with NaN where missing."""


class ModelTracker:
    """Takes one frame at a time and says what is happening. Get one from `Model.track`.

    Nothing that it reports depends on a later frame. Each frame costs the same time, and memory
    stays flat.

    Attributes
    ----------
    actions : tuple of str
        The order of a state's probabilities.

    See Also
    --------
    ForecastingTracker : What the default method and SIN give, which also forecasts.
    """

    _latest: Floats

    def __init__(
        self,
        schema: Schema,
        new_estimator: Callable[[], FrameEstimator],
        settings: TrackingSettings = DEFAULT_TRACKING,
    ) -> None:
        self.actions = schema.actions
        self._schema, self._new_estimator, self._settings = schema, new_estimator, settings
        self.reset()

    @property
    def points(self) -> PointMemory:
        """What it has learned of how the source marks unseen points. A reader can share it."""
        return self._converter.points

    def reset(self) -> None:
        """Forget all frames."""
        self._time = LiveClock(Clock(self._schema.rate))
        self._converter = FrameConverter(self._schema.channels, PointMemory())
        self._begin()

    def update(self, values: Any, time: float | None = None) -> State:
        """Take one frame.

        Parameters
        ----------
        values : (channels,) array, mapping, str or None
            Numbers in the order of `model.channels`, or by channel name. NaN, None, absent
            channels and pose points of low confidence are missing, and so is a frame that is None.
            A str is another model's hard label, for a model whose channels are its classes.
        time : float, optional
            The frame's time in seconds. With it, frames may be dropped or come at any rate, and
            frame numbers count the model's frames. Without it, this is the next frame.

        Returns
        -------
        State
            The present, the steps so far, and the events and deviations that are new.

        Raises
        ------
        DataError
            If the frame has the wrong shape or is not numbers. The tracker is then unchanged.
        """
        frame, time = self._converter.read(values), read_time(time)
        placement = self._time.place(time)
        if placement.afresh:
            self._begin()
        self._history.clock = clock = self._time.clock
        filler = self._converter.missing if placement.dropped else self._latest
        frames = [filler] * placement.before + [frame] * placement.used
        events: list[Event] = []
        deviations: list[Deviation] = []
        withdrawn: list[Deviation] = []
        for seen, each in enumerate(frames, self._time.frames - len(frames) + 1):
            self._estimate = self._estimator.update(each)
            events += (fresh := self._history.update(self._estimate, seen))
            self._check_deviations(fresh, deviations, withdrawn)
        self._latest = frame
        index = self._time.frames - 1
        now = clock.seconds(index) if time is None else time
        return self._estimate.state(
            self.actions,
            index,
            now,
            self._history.segments,
            events,
            deviations,
            withdrawn,
            self._signal(),
        )

    def _begin(self) -> None:
        """Start afresh on the present clock."""
        self._estimator = self._new_estimator()
        self._history = SegmentHistory(self.actions, self._time.clock, self._settings)
        self._latest = self._converter.missing
        self._estimate = FrameEstimate(None, np.zeros(len(self.actions)), 0.0)

    def _check_deviations(
        self, events: Sequence[Event], new: list[Deviation], withdrawn: list[Deviation]
    ) -> None:
        """Add the deviations that the frame which gave `events` makes sure, or overturns."""

    def _signal(self) -> SignalStatus:
        return "missing" if np.isnan(self._latest).all() else "ok"
