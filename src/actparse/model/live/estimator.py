"""From a frame to an estimate of the present, through a causal detector and the online decoder."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.clock import Clock
from actparse.data.records import SignalStatus
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.data.step_scores import SIGNAL_NAMES, UNFAMILIAR, StepScores
from actparse.detectors.monitor.monitor import SignalMonitor
from actparse.detectors.monitor.stream import MonitorStream
from actparse.detectors.protocol import CausalDetector
from actparse.inference.online.decoder import OnlineDecoder
from actparse.inference.online.history import FrameEstimate, SegmentHistory
from actparse.model.expansion.columns import ColumnSource
from actparse.model.expansion.graph import expand
from actparse.model.live.task import LiveTask, expanded_live_task
from actparse.model.schema import Schema
from actparse.model.support import NEARLY_ALL, LiveSupport
from actparse.model.task.task import Task

_BLOCK_FRAMES, _BLOCK_SHARES = 4096, 4_000_000
_HANDED_STEPS = 16
_LEAST_KEPT_FRAMES = 512


class FilterEstimator:
    """The `FrameEstimator` of the default method and SIN.

    A detector with a `start_delay` scores a frame's boundaries that many frames late. Until then
    the frame's other scores are `waiting`, so the decoder runs that many frames behind.
    """

    def __init__(
        self, task: LiveTask, detector: CausalDetector, schema: Schema, monitor: SignalMonitor
    ) -> None:
        self.stream, self.decoder = detector.stream(), task.decoder()
        self.waiting: deque[Floats] = deque()
        self.strict_history = SegmentHistory(task.actions, Clock())
        self.monitor = MonitorStream(monitor, schema.channels)
        self.support = None
        if task.expanded is not None:
            kept = max(task.lag, _LEAST_KEPT_FRAMES)
            self.support = LiveSupport(task.expanded.task, kept, task.least_onset)
        self.background_frames = 0
        self._task, self._actions = task, schema.actions

    def update(self, values: Floats) -> FrameEstimate:
        """Take the model's next frame. The estimate is of the latest that is fully scored."""
        values, code = self.monitor.update(values)
        raw = self.stream.update(values)
        if self.support is not None:
            raw = replace(raw, signal=np.array([code])) if code else raw
            self.support.append(raw)
        scores = self._task.to_engine(raw)
        self.waiting.append(scores.frames)
        if len(self.waiting) <= raw.start_delay:
            return FrameEstimate(BACKGROUND, _only_background(self._actions), 0.0)
        intervals = None if scores.intervals_by_length is None else scores.intervals_by_length[0]
        estimate = self.decoder.update(
            self.waiting.popleft(), scores.starts, scores.ends, intervals
        )
        self.background_frames = (self.background_frames + 1) * (estimate.action == BACKGROUND)
        return self._reported(estimate, self.decoder.filter.frames - 1)

    def observe(self, action: str, frame: int) -> FrameEstimate | None:
        """Take the fact that `frame` belongs to `action`. None if it is not fully scored yet."""
        if (estimate := self.decoder.observe(action, frame)) is None:
            return None
        self.background_frames *= estimate.action == BACKGROUND
        return self._reported(estimate, frame)

    def signal(self) -> SignalStatus:
        """Whether the signal can be read now."""
        status = self.monitor.status
        doubted = not status and self._background_doubt() > 0.5
        return SIGNAL_NAMES[UNFAMILIAR if doubted else status]

    def caught_up(self) -> OnlineDecoder:
        """A decoder that has reached the latest frame, with the boundaries to come unobserved."""
        if not self.waiting:
            return self.decoder
        decoder = self._task.decoder()
        decoder.follow(self.decoder)
        for scores in self.waiting:
            decoder.known.take((scores, None, None, None))
        return decoder

    def _reported(self, estimate: FrameEstimate, frame: int) -> FrameEstimate:
        """The decoder's estimate as the model's, once it has taken `frame` and its fact."""
        if self._task.places is not None:
            return self._of_strict_task(estimate, self._task.places)
        if (fact := self.decoder.known.facts.get(frame)) is None:
            return self._doubted(estimate)
        if self.support is not None:
            self.support.confirm(fact, frame)
        return estimate if fact == estimate.action else self._doubted(estimate)

    def _doubted(self, estimate: FrameEstimate) -> FrameEstimate:
        if self.monitor.status == UNFAMILIAR:
            doubt = 1.0
        elif not (doubt := self._background_doubt()):
            return estimate
        action = UNKNOWN if doubt > 0.5 else estimate.action
        return estimate._replace(action=action, probabilities=estimate.probabilities * (1 - doubt))

    def _background_doubt(self) -> float:
        if not self.background_frames:
            return 0.0
        doubt = self.monitor.doubt_of_background(self.background_frames)
        # Once steps have been recognised, it may well be something else that people do.
        alone = self.background_frames >= NEARLY_ALL * self.decoder.filter.frames
        return doubt if alone else min(doubt, 0.5)

    def _of_strict_task(self, estimate: FrameEstimate, places: Ints) -> FrameEstimate:
        """A strict task can finish, and whatever follows is background.

        The tracker stretches its last step up to the present, even then. So the steps are kept
        here, as the decoder has them, and the latest are handed over anew on every frame.
        """
        self.strict_history.update(estimate, self.decoder.filter.frames)
        probabilities = np.zeros(len(self._actions))
        probabilities[places] = estimate.probabilities
        probabilities[self._actions.index(BACKGROUND)] += max(1 - probabilities.sum(), 0.0)
        steps = self.strict_history.segments[-_HANDED_STEPS:]
        action = estimate.action or BACKGROUND
        return FrameEstimate(action, probabilities, estimate.progress, steps, rules=estimate.rules)


def filter_probabilities(task: Task, scores: StepScores) -> Floats:
    """(T, actions): a tracker's probabilities after each frame of causal scores, in one call."""
    decoder = expanded_live_task(task, lag=1).decoder()
    source = ColumnSource(expand(task, live=True).columns, scores.on_time())
    scored = max(len(scores) - scores.start_delay, 0)
    rows = [np.tile(_only_background(task.actions), (len(scores) - scored, 1))]
    size = min(_BLOCK_FRAMES, _BLOCK_SHARES // len(decoder.task.arcs) + 1)
    for begin in range(0, scored, size):
        block = source.block(begin, min(begin + size, scored))
        rows.append(decoder.probabilities(block.frames, block.starts, block.ends))
    return np.concatenate(rows)


def _only_background(actions: tuple[str, ...]) -> Floats:
    return np.array([action == BACKGROUND for action in actions], dtype=float)
