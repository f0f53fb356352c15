"""Exact live tracking from your own scores."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.evidence import as_scores
from actparse.data.records import Event
from actparse.data.state import State
from actparse.errors import EvidenceError
from actparse.inference._kernels._simd import WIDTH
from actparse.inference.forecast import Forecast
from actparse.inference.online.decoder import DecodingGraph, OnlineDecoder
from actparse.inference.online.history import FrameEstimate, SegmentHistory
from actparse.inference.online.pace import PaceEstimator
from actparse.snapshots import restoring

# Forecasts leave out arcs less probable than this.
_LEAST_ARC = 1e-15
# The probability that may lie beyond a forecast's default horizon.
_BEYOND_HORIZON = 1e-10


class Tracker:
    """Exact online inference on your own scores, one frame at a time.

    Get one from `Parser.track`. Every frame costs the same time, and memory stays flat.

    Attributes
    ----------
    actions : tuple of str
        The A actions, in the order of the scores.

    Examples
    --------
    >>> import actparse as ap
    >>> half = [0, 0.5, 0.5]
    >>> parser = ap.Parser(ap.Grammar.from_text("Task -> cut mix"), {"cut": half, "mix": half})
    >>> tracker = parser.track()
    >>> [tracker.update(scores).action for scores in ([2, 0], [0, 3])]
    ['cut', 'mix']
    >>> tracker.forecast().finish().probabilities[:2].round(2).tolist()
    [0.48, 0.5]
    """

    def __init__(
        self,
        task: DecodingGraph,
        start_weights: ArrayLike | None,
        open_start: ArrayLike | None,
        lag: int,
        pace: PaceEstimator | None,
    ) -> None:
        self.actions = task.labels.actions
        self._task, self._options, self._pace = task, (start_weights, open_start, lag), pace
        self.reset()

    def reset(self) -> None:
        """Forget all frames."""
        self._decoder = OnlineDecoder(self._task, *self._options)
        self._history = SegmentHistory(self.actions, Clock())
        self._estimate = FrameEstimate(None, np.zeros(len(self.actions)), 0.0)

    def update(
        self,
        frames: ArrayLike | None,
        starts: ArrayLike | None = None,
        ends: ArrayLike | None = None,
        intervals: ArrayLike | Mapping[str, ArrayLike] | None = None,
    ) -> State:
        """Take the log scores of one more frame.

        Parameters
        ----------
        frames : (A,) array_like or None
            How well each action fits this frame. None means that it was not observed.
        starts, ends : (A,) array_like, optional
            The score of a step having this frame as its first, or as its last.
        intervals : (A, lengths) array_like or mapping of str to array_like, optional
            Scores of the steps that end with this frame, indexed by length in frames. Lengths
            beyond a row count as 0.

        Returns
        -------
        State
            The present, given the frames so far. Its times are in frames.

        Raises
        ------
        EvidenceError
            If a shape is wrong, or a score is plus infinity.
        NoParseError
            If the grammar and the durations cannot explain the frames so far.
        """
        scores = self._row(frames, "frames")
        self._estimate = self._decoder.update(
            np.zeros((1, len(self.actions))) if scores is None else scores,
            self._row(starts, "starts"),
            self._row(ends, "ends"),
            None if intervals is None else self._by_length(intervals),
        )
        return self._state(self._history.update(self._estimate, self._decoder.filter.frames))

    def observe(self, action: str, time: float | None = None) -> State:
        """Take a hard fact: this step was going on then.

        Parameters
        ----------
        action : str
            One of `actions`.
        time : float, optional
            The frame, by default the latest. It may lie as far back as the lag, or 128 frames if
            that is more. A fact about a frame to come waits for it.

        Returns
        -------
        State
            The present, given the fact too. Its events are sent with the next frame.

        Raises
        ------
        UsageError
            If there is no such action, or the frame lies too far back.
        NoParseError
            If no parse agrees with it. The tracker is then unchanged.
        """
        seen = self._decoder.filter.frames
        frame = max(seen - 1, 0) if time is None else math.floor(time)
        if estimate := self._decoder.observe(action, frame):
            self._estimate = estimate
            self._history.revise(estimate, seen)
            self._history.confirm(action, frame)
        return self._state(())

    def forecast(self, horizon: int | None = None) -> Forecast:
        """What will happen after the latest frame, and when.

        Parameters
        ----------
        horizon : int, optional
            How many frames ahead its arrays reach. By default, until the task is sure to be over.

        Returns
        -------
        Forecast
            Which later frames do not change.
        """
        return Forecast(
            self._task.chain,
            self._decoder.origin(_LEAST_ARC),
            Clock(origin=self._decoder.filter.frames),
            tolerance=_BEYOND_HORIZON,
            horizon=horizon,
            pace=self._pace.of(self._history.segments) if self._pace else 1.0,
        )

    def snapshot(self) -> dict[str, Any]:
        """Copy the tracker's state.

        Returns
        -------
        dict
            JSON values and arrays, for `restore`.
        """
        # The keys are fixed, so that snapshots of earlier releases restore.
        return {"follower": self._decoder.snapshot(), "story": self._history.snapshot()}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from a snapshot. On failure nothing changes.

        Parameters
        ----------
        snapshot : dict
            From `snapshot` of a tracker with the same parser and options.

        Raises
        ------
        ModelFileError
            If it is damaged, or does not fit this tracker.
        """
        decoder, history = (
            OnlineDecoder(self._task, *self._options),
            SegmentHistory(self.actions, Clock()),
        )
        with restoring():
            decoder.restore(snapshot["follower"])
            history.restore(snapshot["story"])
        self._decoder, self._history = decoder, history

    def _state(self, events: Sequence[Event]) -> State:
        frame = self._decoder.filter.frames - 1
        return self._estimate.state(
            self.actions, frame, float(frame), self._history.segments, events
        )

    def _row(self, given: ArrayLike | None, kind: str) -> Floats | None:
        if given is None:
            return None
        scores = as_scores(given, kind)
        if scores.shape != (len(self.actions),):
            raise EvidenceError(
                f"{kind} has shape {scores.shape}, but needs ({len(self.actions)},): "
                "one score for each of parser.actions."
            )
        return scores[None].copy()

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
        network, longest = self._task.network, self._decoder.filter.frames + 1
        for index, duration in enumerate(network.durations):
            reach = network.tiles[index] * WIDTH + 1
            if duration.decay and table[index, reach + 1 : longest + 1].any():
                raise EvidenceError(
                    f"Live, {self.actions[index]!r} takes interval scores for up to {reach} "
                    "frames, where its duration's tail begins. Give it a longer duration table."
                )
        return table
