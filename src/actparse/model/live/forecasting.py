"""The tracker of the methods that run on the exact engine: the default and SIN."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import Self

from actparse import snapshots
from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.records import Deviation, Event, SignalStatus
from actparse.data.segments import BACKGROUND, Segment
from actparse.data.state import State
from actparse.detectors.monitor.monitor import SignalMonitor
from actparse.detectors.protocol import CausalDetector, Resumable
from actparse.errors import ModelFileError, UsageError
from actparse.inference.forecast import Forecast
from actparse.inference.online.history import FrameEstimate
from actparse.io import archive
from actparse.io.signals.poses import PointMemory
from actparse.model.cycles.finder import CycleFinder
from actparse.model.live.clock import LiveClock
from actparse.model.live.cycles import CycleMemory, LiveCycles
from actparse.model.live.deviations import DeviationMonitor, MonitorState
from actparse.model.live.estimator import FilterEstimator
from actparse.model.live.frames import FrameConverter, read_time
from actparse.model.live.sensors import Attendance, SensorMerger
from actparse.model.live.task import LiveTask
from actparse.model.live.tracker import ModelTracker
from actparse.model.schema import Schema
from actparse.storage import Count, Stored, require_shape, restore, store

_SNAPSHOT_VERSION = 2
_CONFIDENCE_DRAWS = 12


@dataclass(frozen=True, eq=False)
class _TrackerState:
    """All that changes in a tracker. `model` is a fingerprint of what does not."""

    model: str
    lag: Count
    time: LiveClock
    points: PointMemory
    latest: Floats
    estimate: FrameEstimate
    history: Stored
    strict_history: Stored
    stream: Stored
    waiting: list[Floats]
    decoder: Stored
    monitor: MonitorState
    signal: Stored
    support: Stored
    background_frames: Count
    sensors: SensorMerger | None
    attendance: Attendance
    gaps: list[tuple[int, int]]
    cycles: CycleMemory


class ForecastingTracker(ModelTracker):
    """A `ModelTracker` that also forecasts, and that can be saved and resumed.

    The default method and SIN give one. If the model's detector has a `start_delay`, states
    describe the frame that many frames ago, since later ones are not fully scored yet. Forecasts
    always count from now.

    Examples
    --------
    >>> import actparse as ap
    >>> model = ap.from_grammar(ap.Grammar.from_text("Tea -> boil pour"), {"boil": 8, "pour": 6})
    >>> tracker = model.track()
    >>> [tracker.update("boil").action for _ in range(4)][-1]
    'boil'
    >>> tracker.forecast().happens("pour") > 0.9
    True
    """

    _estimator: FilterEstimator

    def __init__(
        self,
        schema: Schema,
        task: LiveTask,
        detector: CausalDetector,
        monitor: SignalMonitor | None = None,
        finder: CycleFinder | None = None,
        checks: Mapping[str, float] | None = None,
    ) -> None:
        self._signal_monitor = monitor or SignalMonitor()
        self._usual_gap = self._signal_monitor.usual_gap
        self._use(schema, task, detector)
        super().__init__(schema, self._new_estimator, task.tracking, finder, checks)

    def observe(self, action: str, time: float | None = None) -> State:
        """Take a hard fact, such as a tool that fired: this step was going on then.

        The default method obeys it even against the grammar, and reports what that implies as
        deviations. The step counts as observed.

        Parameters
        ----------
        action : str
            One of `actions`.
        time : float, optional
            Seconds on the clock of the frames. By default, the latest frame. It may lie as far back
            as the lag, or 128 frames if that is more. If it lies ahead, it waits for its frame.

        Returns
        -------
        State
            The present, given the fact too. Its events are sent with the next frame.

        Raises
        ------
        UsageError
            If there is no such action, or the time lies too far back, or over 120 s ahead.
        NoParseError
            If other facts, or SIN's strict grammar, rule it out. The tracker is then unchanged.
        """
        frame = self._time.frame_at(read_time(time))
        if estimate := self._estimator.observe(action, frame):
            self._estimate = estimate
            self._history.revise(estimate, self._time.frames)
            self._history.confirm(action, frame)
        return self.state

    def forecast(self, horizon: int | None = None) -> Forecast:
        """The rest of this cycle, or the coming one, if all goes as the grammar says.

        Parameters
        ----------
        horizon : int, optional
            How many of the model's frames the forecast's arrays reach ahead. By default they reach
            until the cycle is almost surely over.

        Returns
        -------
        Forecast
            Times count from the end of the latest frame. Later frames do not change it.
        """
        task, clock = self._task, self._time.clock
        return Forecast(
            task.graph.chain,
            self._estimator.caught_up().origin(task.forecast_floor),
            Clock(clock.rate, clock.seconds(self._time.frames)),
            tolerance=task.forecast_tolerance,
            horizon=horizon,
            pace=task.pace.of(self._history.segments) if task.pace else 1.0,
        )

    def snapshot(self) -> Stored:
        """Copy the tracker's state, for `restore`.

        Returns
        -------
        dict
            JSON values and arrays. It needs the model and the release of actparse that made it.

        Raises
        ------
        UsageError
            If the stream of the model's detector has no `snapshot` and `restore`.
        """
        estimator = self._estimator
        state = _TrackerState(
            model=self._fingerprint(),
            lag=self._task.lag,
            time=self._time,
            points=deepcopy(self.points),
            latest=self._latest.copy(),
            estimate=self._estimate._replace(steps=None),
            history=self._history.snapshot(),
            strict_history=estimator.strict_history.snapshot(),
            stream=self._resumable_stream().snapshot(),
            waiting=list(estimator.waiting),
            decoder=estimator.decoder.snapshot(),
            monitor=self._monitor.state if self._monitor else MonitorState(),
            signal=estimator.monitor.snapshot(),
            support=estimator.support.snapshot() if estimator.support else {},
            background_frames=estimator.background_frames,
            sensors=deepcopy(self._sensors),
            attendance=self._attendance,
            gaps=[(gap.start, gap.end) for gap in self._gaps],
            cycles=self._cycles.memory if self._cycles else CycleMemory(),
        )
        return store(state)

    def restore(self, snapshot: Stored) -> Self:
        """Continue from the state of another tracker of the same model, with its lag.

        Parameters
        ----------
        snapshot : dict
            What `snapshot` gave.

        Returns
        -------
        ForecastingTracker
            This tracker.

        Raises
        ------
        ModelFileError
            If the snapshot is damaged or comes from another model. The tracker is then unchanged.
        UsageError
            If the stream of the model's detector has no `snapshot` and `restore`.
        """
        self._resumable_stream()
        earlier = dict(vars(self))
        try:
            with snapshots.restoring():
                self._restore(restore(_TrackerState, snapshot))
        except BaseException:
            vars(self).update(earlier)
            raise
        return self

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the snapshot to a file, atomically.

        Parameters
        ----------
        path : str or path
            The file. An earlier snapshot there is replaced.
        force : bool
            Whether to replace another kind of file too.

        Raises
        ------
        OutputError
            If the file cannot or should not be written.
        UsageError
            As `snapshot` does.
        """
        archive.write_archive(path, self.snapshot(), _SNAPSHOT_VERSION, "snapshot", force=force)

    def resume(self, path: str | PathLike[str]) -> Self:
        """Continue from a file, as `restore` does from memory.

        Parameters
        ----------
        path : str or path
            A file that `save` wrote.

        Returns
        -------
        ForecastingTracker
            This tracker.

        Raises
        ------
        ModelFileError
            If the file is absent or damaged, or comes from another model or release.
        """
        snapshot, version = archive.read_archive(path, _SNAPSHOT_VERSION, "snapshot")
        if version != _SNAPSHOT_VERSION:
            raise ModelFileError(
                f"{path} is a snapshot from an earlier actparse, which cannot be resumed. "
                "Start tracking afresh."
            )
        with archive.restoring(path, "snapshot"):
            return self.restore(snapshot)

    def _use(self, schema: Schema, task: LiveTask, detector: CausalDetector) -> None:
        self._task, self._detector = task, detector
        self._new_estimator = partial(FilterEstimator, task, detector, schema, self._signal_monitor)

    def _begin(self, events: int, cycles: int) -> None:
        super()._begin(events, cycles)
        expanded, support, self._monitor = self._task.expanded, self._estimator.support, None
        if expanded is not None and support is not None:
            self._monitor = DeviationMonitor(expanded, self._task.lag, support)
            self._history.is_observed = support.is_observed
            self._history.announces_unobserved = not expanded.task.settings.checks_support

    def _check_deviations(
        self, events: Sequence[Event]
    ) -> tuple[list[Deviation], list[Deviation]] | None:
        monitor, history, decoder = self._monitor, self._history, self._estimator.decoder
        if monitor is None or not monitor.is_due(history, decoder, bool(events)):
            return None
        changes = monitor.check(history, decoder)
        return changes if any(changes) else None

    def _weigh_steps(self, cycles: LiveCycles) -> None:
        decoder = self._estimator.decoder

        def draw() -> list[list[Segment]]:
            return [steps for steps, _ in decoder.draw_latest(_CONFIDENCE_DRAWS)]

        if self._monitor:
            cycles.weigh(self._history.segments, decoder.filter.frames - decoder.filter.lag, draw)

    def _awaits_deviation(self) -> bool:
        return bool(self._monitor and self._monitor.state.pending)

    def _signal(self) -> SignalStatus:
        return self._estimator.signal()

    def _restore(self, state: _TrackerState) -> None:
        """Replace every part, and change none, so that a failure can be undone."""
        if state.model != self._fingerprint():
            raise ValueError("it was made with another model")
        require_shape(state.estimate.probabilities, (len(self.actions),), "probabilities")
        self._use(self._schema, replace(self._task, lag=state.lag), self._detector)
        self._time = state.time
        self._converter = FrameConverter(self._schema.channels, state.points)
        self._begin(0, 0)
        self._latest, self._estimate = self._converter.read(state.latest)[0], state.estimate
        self._sensors, self._attendance = state.sensors, state.attendance
        gaps = (Segment(BACKGROUND, *gap) for gap in state.gaps)
        self._gaps = tuple(state.time.clock.timed(gap, 0.0, observed=False) for gap in gaps)
        self._count_cycles(state.cycles)
        self._history.restore(state.history)
        self._resumable_stream().restore(state.stream)
        self._estimator.decoder.restore(state.decoder)
        self._estimator.strict_history.restore(state.strict_history)
        self._estimator.waiting.extend(state.waiting)
        self._estimator.monitor.restore(state.signal)
        self._estimator.background_frames = state.background_frames
        if self._estimator.support:
            self._estimator.support.restore(state.support)
        if self._monitor:
            self._monitor.state = state.monitor

    def _resumable_stream(self) -> Resumable:
        stream = self._estimator.stream
        if not isinstance(stream, Resumable):
            raise UsageError(
                "This tracker cannot be saved or resumed, because its detector's stream has no "
                "snapshot() and restore(snapshot). Add both to a detector of your own, or use the "
                "default method's."
            )
        return stream

    def _fingerprint(self) -> str:
        return hashlib.sha256(repr((self._schema, self._task.identity)).encode()).hexdigest()
