"""A tracker and a scheduler together: all that a robot's control loop needs."""

from __future__ import annotations

import math
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse.arrays import Floats
from actparse.assist.cell import Cell, Move
from actparse.assist.scheduler import Scheduler
from actparse.assist.waiting import NOTICE_SECONDS
from actparse.data.segments import UNKNOWN
from actparse.errors import UsageError
from actparse.model.default import DefaultModel

if TYPE_CHECKING:
    from actparse.data.state import State
    from actparse.data.step_scores import StepScores
    from actparse.model.base import Model

# Enough to overrule any detector within a moment, yet finite, so that some parse always remains.
_RULED_OUT_PER_SECOND = -60.0
# Forecasts bridge a gap of this many usual steps. Hands are often hidden while they work.
_BRIDGED_STEPS = 2


class Assistant:
    """Tracks one worker, and says which bin the robot should move.

    The bench is evidence too. A worker who is not waiting cannot be in a step whose bin is absent,
    and one who has just been given a bin must be in a step that needs it.

    Parameters
    ----------
    cell : Cell
        The bins, the bench and the robot's times.
    model : Model
        A model of the default method, with a rate.

    Attributes
    ----------
    tracker : tracker
        The worker's tracker, for its forecasts.

    Raises
    ------
    UsageError
        If the model is of another method or has no rate, or lacks an action that the cell names.
    """

    def __init__(self, cell: Cell, model: Model) -> None:
        if not isinstance(model, DefaultModel) or model.rate is None:
            raise UsageError("An assistant needs the default method, and recordings with a rate.")
        if strangers := sorted(set(cell.bins) - set(model.actions)):
            raise UsageError(f"The cell has bins for {strangers}, which the model does not know.")
        self._scheduler, self._period = Scheduler(cell), 1 / model.rate
        self._needs = [cell.bins.get(action) for action in (*model.actions, UNKNOWN)]
        self._penalties = np.zeros(len(self._needs))
        informed: Any = copy(model)
        informed.live_detector = _Informed(model.live_detector, self._penalties)
        self.tracker = informed.track()
        self._bench: frozenset[str] = frozenset()
        self._asked: str | None = None
        self._given: str | None = None
        self._given_at = self._now = 0.0
        self._longest_gap = max(model.monitor.usual_gap, _BRIDGED_STEPS * model.task.timing.usual)
        self._is_blind, self._observed_at = False, -math.inf

    def update(
        self,
        values: Any,
        time: float | None = None,
        *,
        bench: Collection[str],
        asked: str | None = None,
    ) -> State:
        """Take one frame, together with the state of the bench.

        Parameters
        ----------
        values : array_like of shape (channels,), or mapping
            The frame, as a tracker takes it.
        time : float, optional
            Its time stamp in seconds. By default it is the next frame at the model's rate.
        bench : collection of str
            The bins on the bench.
        asked : str, optional
            An absent bin that the worker is waiting for.

        Returns
        -------
        State
            The tracker's state after this frame.
        """
        self._scheduler.cell.check(bench, asked)
        self._bench, self._asked = frozenset(bench), asked
        self._penalties[:] = np.where(self._possible(), 0, _RULED_OUT_PER_SECOND * self._period)
        state: State = self.tracker.update(values, time=time)
        self._now, self._is_blind = state.time, state.signal != "ok"
        if state.signal == "missing" and state.gaps and state.gaps[-1].end > state.frame:
            self._is_blind = state.gaps[-1].end - state.gaps[-1].start > self._longest_gap
        if asked is not None:
            self._given, self._given_at = asked, state.time
        return state

    def observe(self, action: str, time: float | None = None) -> State:
        """Take a hard fact, which the next decision follows: this step was going on then.

        Parameters
        ----------
        action : str
            One of the model's actions.
        time : float, optional
            In seconds, as for the tracker's `observe`. By default, now.

        Returns
        -------
        State
            The tracker's state, given the fact too.
        """
        state: State = self.tracker.observe(action, time)
        self._observed_at = max(self._observed_at, state.time if time is None else time)
        if self._observed_at >= self._given_at:
            self._given = None
            self._scheduler.forget_request()
        return state

    def decide(self) -> Move | None:
        """Choose the idle robot's next move, from the frames so far.

        While the signal is unfamiliar, or has been missing for two usual steps, any bin may be in
        use. None is then cleared unless the worker asks for another, or a hard fact has just come.

        Returns
        -------
        Move or None
            The move to begin now, or None to wait and ask again shortly.
        """
        move = self._scheduler.decide(self.tracker.forecast(), self._bench, self._asked)
        is_told = self._asked is not None or abs(self._now - self._observed_at) < NOTICE_SECONDS
        return None if move and move.kind == "clear" and self._is_blind and not is_told else move

    def _possible(self) -> list[bool]:
        if self._asked is not None:
            return [True] * len(self._needs)
        if self._given in self._bench and 0 <= self._now - self._given_at < NOTICE_SECONDS:
            return [need == self._given for need in self._needs]
        return [need is None or need in self._bench for need in self._needs]


@dataclass(frozen=True)
class _Informed:
    """A live detector, or its stream, with `penalties` added: by action, then for `?`."""

    plain: Any
    penalties: Floats

    def stream(self) -> _Informed:
        return _Informed(self.plain.stream(), self.penalties)

    def update(self, frame: Floats) -> StepScores:
        scores = self.plain.update(frame)
        unknown = None if scores.unknown is None else scores.unknown + self.penalties[-1]
        return replace(scores, frames=scores.frames + self.penalties[:-1, None], unknown=unknown)

    def snapshot(self) -> Any:
        return self.plain.snapshot()

    def restore(self, stored: Any) -> None:
        self.plain.restore(stored)
