"""The tracker of every method: frames and their clock in, the steps so far and events out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.data.records import Deviation, Event, SignalStatus
from actparse.data.segments import BACKGROUND, Segment, TimedSegment
from actparse.data.state import State, TrackedCycle
from actparse.inference.online.history import FrameEstimate, SegmentHistory
from actparse.inference.online.settings import DEFAULT_TRACKING, TrackingSettings
from actparse.io.signals.poses import PointMemory
from actparse.model.cycles.finder import CycleFinder
from actparse.model.live.clock import RESENT_SECONDS, LiveClock
from actparse.model.live.cycles import CycleMemory, LiveCycles
from actparse.model.live.frames import FrameConverter, read_time
from actparse.model.live.sensors import Attendance, SensorMerger
from actparse.model.schema import Schema

_KEPT_GAPS = 32
# With no rule likelier than this, the task is not under way.
_AT_REST = 0.2


@dataclass
class _News:
    """What the frames of one update bring."""

    events: list[Event] = field(default_factory=list)
    deviations: list[Deviation] = field(default_factory=list)
    withdrawn: list[Deviation] = field(default_factory=list)
    cycles: list[TrackedCycle] = field(default_factory=list)

    def add_deviations(self, sure: Sequence[Deviation], overturned: Sequence[Deviation]) -> None:
        """One that came and went within one update was never sent."""
        self.withdrawn += [each for each in overturned if each not in self.deviations]
        self.deviations = [each for each in self.deviations if each not in overturned] + [*sure]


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
    _gaps: tuple[TimedSegment, ...]
    _cycles: LiveCycles | None
    _sensors: SensorMerger | None
    _usual_gap = 0.0  # gaps of up to so many frames are part of the work, as when hands are hidden

    def __init__(
        self,
        schema: Schema,
        new_estimator: Callable[[], FrameEstimator],
        settings: TrackingSettings = DEFAULT_TRACKING,
        finder: CycleFinder | None = None,
        checks: Mapping[str, float] | None = None,
    ) -> None:
        self.actions = schema.actions
        self._schema, self._new_estimator, self._settings = schema, new_estimator, settings
        self._finder = finder if finder and finder.grammar and finder.durations else None
        self._checks = checks or {}
        self.reset()

    @property
    def points(self) -> PointMemory:
        """What it has learned of how the source marks unseen points. A reader can share it."""
        return self._converter.points

    @property
    def state(self) -> State:
        """The present, with nothing as new. Its `frame` is -1 before the first."""
        return self._state(None, _News())

    def reset(self, *, events: int = 0, cycles: int = 0) -> None:
        """Forget all frames.

        Parameters
        ----------
        events, cycles : int
            How many to count as sent already, so that their numbers go on.
        """
        self._time = LiveClock(Clock(self._schema.rate))
        self._converter = FrameConverter(self._schema.channels, PointMemory())
        self._attendance = Attendance(np.arange(len(self._schema.channels)))
        self._begin(events, cycles)

    def note_outage(self, seconds: float) -> None:
        """Say that the source was away, as during a restart.

        Frames that it sends again with stamps of the last 10 seconds are then ignored.

        Parameters
        ----------
        seconds : float
            For how long. It counts as unobserved, unless the next frame's stamp tells better.
        """
        if self._time.frames:
            self._time.outage += max(seconds, 0.0)
            self._time.backward = RESENT_SECONDS

    def update(self, values: Any, time: float | None = None) -> State:
        """Take one frame.

        Parameters
        ----------
        values : (channels,) array, mapping, str or None
            Numbers in the order of `model.channels`, or by channel name. NaN, None and pose points
            of low confidence are missing, and so is a frame that is None. A mapping with a `time`
            may be one sensor's: the other channels keep their values until they are overdue.
            A str is another model's hard label, for a model whose channels are its classes.
        time : float, optional
            The frame's time in seconds. With it, frames may be dropped or come at any rate, and
            frame numbers count the model's frames. Without it, this is the next frame.

        Returns
        -------
        State
            The present, the steps so far, and the events, deviations and cycles that are new.

        Raises
        ------
        DataError
            If the frame has the wrong shape or is not numbers, or the stamps cannot be seconds.
            The frame then does not count.
        """
        (frame, given), time, news = self._converter.read(values), read_time(time), _News()
        is_merged = given is not None or self._sensors is not None
        if is_merged and time is not None and self._schema.rate:
            if (merged := self._merge(frame, given, time)) is None:
                return self._state(None, news)
            frame = merged
        admitted = self._time.admit(frame, time)
        for each, stamp in admitted:
            self._place(each, stamp, news)
        return self._state(time if admitted else None, news)

    def end_cycle(self) -> State:
        """Say that no frames come for now, so that a cycle whose last step is done need not wait.

        Returns
        -------
        State
            The present, with that cycle in `cycles` if there is one. Tracking can go on.
        """
        news = _News()
        if self._cycles and self._history.segments:
            self._weigh_steps(self._cycles)
            news.cycles = self._cycles.check(self._history.segments, self._outages, ended=True)
        return self._state(None, news)

    def _merge(self, frame: Floats, given: Ints | None, time: float) -> Floats | None:
        """The frame that one sensor's message makes, if it is the leading one."""
        now = self._time.latest
        self._sensors = self._sensors or SensorMerger.after(self._latest, now)
        given = np.arange(len(frame)) if given is None else given
        leads = self._sensors.add(frame, given, time, time if now is None else now)
        return self._sensors.frame(time) if leads else None

    def _place(self, frame: Floats, time: float | None, news: _News) -> None:
        placement = self._time.place(time)
        if placement.afresh:
            news.events += self._history.close()
            if self._cycles and self._history.segments:
                news.cycles += self._cycles.check(
                    self._history.segments, self._outages, closing=True
                )
            self._begin(self._history.sent, self._cycles.memory.finished if self._cycles else 0)
        self._history.clock = self._time.clock
        frames = [frame] * placement.used
        if placement.before:
            filler = self._converter.missing if placement.dropped else self._latest
            frames = [filler] * placement.before + frames
        for seen, each in enumerate(frames, self._time.frames - len(frames) + 1):
            self._track(each, seen, news)
        self._latest = frame
        self._attendance.note(frame, len(frames))

    def _track(self, frame: Floats, seen: int, news: _News) -> None:
        """Take the model's frame that brings their count to `seen`."""
        self._latest, self._estimate = frame, self._estimator.update(frame)
        news.events += (events := self._history.update(self._estimate, seen))
        if self._signal() == "missing":
            self._extend_gaps(seen)
        if changes := self._check_deviations(events):
            news.add_deviations(*changes)
        if (cycles := self._cycles) is None or not (steps := self._history.segments):
            return
        if changes:
            cycles.note(*changes)
        if events:
            cycles.expect(steps)
        if events or seen >= cycles.memory.due:
            self._weigh_steps(cycles)
        if seen >= cycles.memory.due:
            at_rest = max(self._estimate.rules.values(), default=1.0) < _AT_REST
            unsettled = self._awaits_deviation()
            news.cycles += cycles.check(steps, self._outages, at_rest=at_rest, unsettled=unsettled)

    @property
    def _outages(self) -> list[TimedSegment]:
        return [gap for gap in self._gaps if gap.end - gap.start > self._usual_gap]

    def _extend_gaps(self, seen: int) -> None:
        gaps, start = self._gaps, seen - 1
        if gaps and gaps[-1].end == start:
            gaps, start = gaps[:-1], gaps[-1].start
        gap = self._time.clock.timed(Segment(BACKGROUND, start, seen), 0.0, observed=False)
        self._gaps = (*gaps[1 - _KEPT_GAPS :], gap)

    def _state(self, time: float | None, news: _News) -> State:
        clock, sensors, schema = self._time, self._sensors, self._schema
        index, latest = clock.frames - 1, clock.latest
        if time is None:
            time = clock.clock.seconds(index) if latest is None else latest
        overdue = None if sensors is None or latest is None else sensors.overdue(latest)
        return self._estimate.state(
            *(self.actions, index, time, self._history.segments),
            *(news.events, news.deviations, news.withdrawn),
            "missing" if clock.is_stopped else self._signal(),
            self._attendance.absent(schema.channels, schema.rate, overdue),
            *(self._gaps, self._cycles and self._cycles.open, news.cycles),
        )

    def _begin(self, events: int, cycles: int) -> None:
        """Start afresh on the present clock, with so many events and cycles sent."""
        self._estimator = self._new_estimator()
        self._history = SegmentHistory(self.actions, self._time.clock, self._settings)
        self._history.sent = events
        self._latest, self._gaps = self._converter.missing, ()
        self._sensors = None
        self._estimate = FrameEstimate(None, np.zeros(len(self.actions)), 0.0)
        self._count_cycles(CycleMemory(cycles, cycles))

    def _count_cycles(self, memory: CycleMemory) -> None:
        self._cycles = LiveCycles(self._finder, self._checks, memory) if self._finder else None

    def _check_deviations(
        self, events: Sequence[Event]
    ) -> tuple[list[Deviation], list[Deviation]] | None:
        """The deviations that the frame which gave `events` makes sure and overturns, if any."""
        return None

    def _weigh_steps(self, cycles: LiveCycles) -> None:
        """Let hindsight clear the latest steps of doubt, if the method has a posterior."""

    def _awaits_deviation(self) -> bool:
        return False

    def _signal(self) -> SignalStatus:
        return "missing" if np.isnan(self._latest).all() else "ok"
