"""The default model's tracker."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.records import Deviation, Event
from actparse.data.segments import BACKGROUND
from actparse.data.step_scores import StepScores
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.forecast import Forecast
from actparse.inference.online.decoder import DecodingGraph, OnlineDecoder
from actparse.inference.online.pace import PaceEstimator
from actparse.inference.parser import Parser
from actparse.io import archive
from actparse.model.expansion.graph import ExpandedGraph, expand
from actparse.model.expansion.plan import ArcKind
from actparse.model.live.deviations import DeviationMonitor
from actparse.model.live.tracker import FrameEstimate, ModelTracker
from actparse.model.migrations import VERSION
from actparse.model.task.task import Task
from actparse.snapshots import restoring

if TYPE_CHECKING:
    from actparse.model.default import DefaultModel

# The default lag is this many usual steps, within these frames.
_LAG_STEPS, _LEAST_LAG, _MOST_LAG = 6, 64, 1200
# Deviations leave every step a trace of probability. Forecasts start from those above the first
# figure, and reach far enough for all but the second of the cycle's end.
_LEAST_STEP = 1e-4
_BEYOND_HORIZON = 1e-2

_live_tasks: WeakKeyDictionary[ExpandedGraph, DecodingGraph] = WeakKeyDictionary()


class TaskTracker(ModelTracker):
    """Follows cycle after cycle, from any point of the task, and forecasts the current cycle.

    The steps so far are revised for `lag` frames, by default six usual steps. With `pace`,
    forecasts follow how slow the latest steps were.
    """

    def __init__(self, model: DefaultModel, *, lag: int | None = None, pace: bool = True) -> None:
        if lag is None:
            lag = int(np.clip(_LAG_STEPS * model.task.timing.usual, _LEAST_LAG, _MOST_LAG))
        self._task, self._detector, self._lag = model.task, model.live_detector, lag
        self._layout = expand(model.task, live=True)
        self._pace = PaceEstimator(model.task.durations) if pace else None
        self._pauses = np.flatnonzero(self._layout.arc_kind == ArcKind.PAUSE)
        super().__init__(model)

    def forecast(self, horizon: int | None = None) -> Forecast:
        """The rest of this cycle, or the coming one, if all goes as the grammar says."""
        clock = self._time.clock
        return Forecast(
            self._follower.task.chain,
            self._follower.origin(_LEAST_STEP),
            Clock(clock.rate, clock.seconds(self._time.frames)),
            tolerance=_BEYOND_HORIZON,
            horizon=horizon,
            pace=self._pace.of(self._story.segments) if self._pace else 1.0,
        )

    def snapshot(self) -> dict[str, Any]:
        """A copy of the state, as JSON values and arrays."""
        belief = self._belief
        return {
            "model": self._fingerprint(),
            "lag": self._lag,
            "time": self._time.snapshot(),
            "story": self._story.snapshot(),
            "follower": self._follower.snapshot(),
            "watch": self._watch.snapshot(),
            "stream": self._stream.snapshot(),
            "latest": self._latest.copy(),
            "belief": [belief.action, belief.probabilities, belief.progress, dict(belief.rules)],
        }

    def restore(self, snapshot: dict[str, Any]) -> Self:
        """Continue from the snapshot of a tracker of the same model. On failure nothing changes."""
        earlier = dict(vars(self))
        try:
            with restoring():
                self._restore(snapshot)
        except BaseException:
            vars(self).update(earlier)
            raise
        return self

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the snapshot to a file, atomically. Only `force` replaces another kind of file."""
        archive.write_archive(path, self.snapshot(), VERSION, kind="snapshot", force=force)

    def resume(self, path: str | PathLike[str]) -> Self:
        """Continue from a file that `save` wrote."""
        with archive.restoring(path, "snapshot"):
            return self.restore(archive.read_archive(path, VERSION, kind="snapshot")[0])

    def _restore(self, snapshot: dict[str, Any]) -> None:
        if snapshot["model"] != self._fingerprint():
            raise ValueError("it was made with another model")
        self._lag = int(snapshot["lag"])
        self.reset()
        self._time.restore(snapshot["time"])
        self._story.clock = self._time.clock
        self._story.restore(snapshot["story"])
        self._follower.restore(snapshot["follower"])
        self._watch.restore(snapshot["watch"])
        self._stream.restore(snapshot["stream"])
        self._latest = self._frame(snapshot["latest"])
        action, probabilities, progress, rules = snapshot["belief"]
        self._belief = FrameEstimate(action, probabilities, progress, rules=rules)

    def _fingerprint(self) -> str:
        """Of the stored numbers alone, so that a snapshot can move between machines."""
        task = self._task
        known = repr((self.model.schema, task.grammar_text, sorted(task.lengths.items())))
        return hashlib.sha256(known.encode()).hexdigest()

    def _restart(self) -> None:
        self._follower = _follower(self._task, self._lag)
        self._stream = self._detector.stream()
        self._watch = DeviationMonitor(self._task, self._lag)

    def _step(self, values: Floats) -> FrameEstimate:
        return self._follower.update(*_columns(self._layout, self._stream.update(values)))

    def _deviations(self, seen: int, events: Sequence[Event]) -> Sequence[Deviation]:
        paused = float(self._follower.filter.shares[self._pauses].sum())
        return self._watch.update(self._story, self._follower, bool(events), paused)


def filter_probabilities(task: Task, scores: StepScores) -> Floats:
    """(T, actions): a tracker's probabilities after each frame of live scores, in one call."""
    layout, follower, size = expand(task, live=True), _follower(task, 1), 4096
    blocks = (_columns(layout, scores, at, at + size) for at in range(0, len(scores), size))
    return np.concatenate([follower.probabilities(*block) for block in blocks])


def _columns(
    layout: ExpandedGraph, scores: StepScores, begin: int = 0, end: int | None = None
) -> tuple[Floats, Floats | None, Floats | None]:
    block = layout.columns.block(scores, begin, end)
    return block.frames, block.starts, block.ends


def _follower(task: Task, lag: int) -> OnlineDecoder:
    layout = expand(task, live=True)
    if layout not in _live_tasks:
        phase = layout.arc_kind == ArcKind.PHASE
        pause = layout.arc_kind == ArcKind.PAUSE
        naming = ArcLabels(
            actions=layout.actions,
            rules=task.graph.rules,
            action=layout.arc_action % (len(layout.actions) + 1),
            joins=(layout.arc_part > 0)
            | pause
            | (layout.arc_action == layout.actions.index(BACKGROUND)),
            done_before=np.where(pause, 0.5, phase * layout.arc_part / layout.arc_parts),
            share=np.where(pause, 0.0, 1 / layout.arc_parts),
        )
        future = Parser(layout.nominal_graph, layout.durations).network
        _live_tasks[layout] = DecodingGraph(layout.parser.network, naming, future)
    return OnlineDecoder(_live_tasks[layout], open_start=layout.open_start, lag=lag)
