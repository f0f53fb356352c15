"""Exact live tracking from your own scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.evidence import as_scores
from actparse.data.records import State
from actparse.errors import EvidenceError
from actparse.inference._kernels._simd import WIDTH
from actparse.inference.forecast import Forecast
from actparse.inference.online.decoder import DecodingGraph, OnlineDecoder
from actparse.inference.online.history import SegmentHistory
from actparse.inference.online.pace import PaceEstimator
from actparse.snapshots import restoring

# Forecasts leave out steps less probable than the first, and a far future less so than the second.
_LEAST_STEP = 1e-15
_BEYOND_HORIZON = 1e-10


class Tracker:
    """Get one from `Parser.track`. Every frame costs the same time, and memory stays flat."""

    def __init__(
        self,
        task: DecodingGraph,
        start_weights: ArrayLike | None,
        open_start: ArrayLike | None,
        lag: int,
        pace: PaceEstimator | None,
    ) -> None:
        self.actions = task.naming.actions
        self._task, self._settings, self._pace = task, (start_weights, open_start, lag), pace
        self.reset()

    def reset(self) -> None:
        """Forget all frames."""
        self._follower = OnlineDecoder(self._task, *self._settings)
        self._story = SegmentHistory(self.actions, Clock())

    def update(
        self,
        frames: ArrayLike | None,
        starts: ArrayLike | None = None,
        ends: ArrayLike | None = None,
        intervals: ArrayLike | Mapping[str, ArrayLike] | None = None,
    ) -> State:
        """Take one frame's log scores, each (actions,), or None where unobserved.

        `intervals` scores the steps that end with this frame: an (actions, lengths) array or a
        mapping from action to row, indexed by length in frames. Lengths beyond a row count as 0.
        """
        scores = self._row(frames, "frames")
        belief = self._follower.update(
            np.zeros((1, len(self.actions))) if scores is None else scores,
            self._row(starts, "starts"),
            self._row(ends, "ends"),
            None if intervals is None else self._by_length(intervals),
        )
        seen = self._follower.filter.frames
        events = self._story.update(belief, seen)
        return belief.state(self.actions, seen - 1, seen - 1.0, self._story.segments, events)

    def forecast(self, horizon: int | None = None) -> Forecast:
        """The future as of the latest frame, up to `horizon` frames ahead."""
        return Forecast(
            self._task.chain,
            self._follower.origin(_LEAST_STEP),
            Clock(origin=self._follower.filter.frames),
            tolerance=_BEYOND_HORIZON,
            horizon=horizon,
            pace=self._pace.of(self._story.segments) if self._pace else 1.0,
        )

    def snapshot(self) -> dict[str, Any]:
        """A copy of the state, as JSON values and arrays."""
        return {"follower": self._follower.snapshot(), "story": self._story.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from the snapshot of a tracker with the same parser and settings."""
        follower, story = (
            OnlineDecoder(self._task, *self._settings),
            SegmentHistory(self.actions, Clock()),
        )
        with restoring():
            follower.restore(snapshot["follower"])
            story.restore(snapshot["story"])
        self._follower, self._story = follower, story

    def _row(self, given: ArrayLike | None, kind: str) -> Floats | None:
        if given is None:
            return None
        scores = as_scores(given, kind)
        if scores.shape != (len(self.actions),):
            raise EvidenceError(
                f"{kind} has shape {scores.shape}, but needs ({len(self.actions)},): "
                "one score for each of parser.actions."
            )
        return scores[None]

    def _by_length(self, intervals: ArrayLike | Mapping[str, ArrayLike]) -> Floats:
        if isinstance(intervals, Mapping):
            if strangers := intervals.keys() - set(self.actions):
                raise EvidenceError(f"intervals has {strangers.pop()!r}, which is not an action.")
            rows = [
                as_scores(intervals.get(name, ()), "intervals").ravel() for name in self.actions
            ]
            table: Floats = np.zeros((len(rows), max(map(len, rows), default=0)))
            for padded, row in zip(table, rows, strict=True):
                padded[: len(row)] = row
        else:
            table = as_scores(intervals, "intervals")
        if table.ndim != 2 or len(table) != len(self.actions):
            raise EvidenceError(
                f"intervals has shape {table.shape}, but needs ({len(self.actions)}, lengths)."
            )
        table = np.where(np.isnan(table), 0.0, table)
        network, longest = self._task.network, self._follower.filter.frames + 1
        for index, duration in enumerate(network.durations):
            reach = network.tiles[index] * WIDTH + 1
            if duration.decay and table[index, reach + 1 : longest + 1].any():
                raise EvidenceError(
                    f"Live, {self.actions[index]!r} takes interval scores for up to {reach} "
                    "frames, where its duration's tail begins. Give it a longer duration table."
                )
        return table
