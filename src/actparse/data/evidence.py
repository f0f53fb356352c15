"""Scores that say how well each action fits each part of a recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats, Ints
from actparse.data.step_scores import IntervalScorer, StepScores
from actparse.errors import EvidenceError


class ScoreSource(Protocol):
    """What the engine needs of evidence. Scores can be made on demand, a block at a time."""

    @property
    def actions(self) -> Sequence[str]:
        """The name of each column."""

    @property
    def intervals(self) -> Mapping[str, IntervalScorer]:
        """Interval scores, for the actions that have them."""

    def __len__(self) -> int: ...

    def block(self, begin: int, end: int) -> StepScores:
        """The (frames, actions) `frames`, `starts` and `ends` of the frames `[begin, end)`."""


class Evidence:
    """Scores of A actions over T frames, for `Parser`.

    They are natural logs of ratios against "nothing known": NaN counts as 0, and minus infinity is
    impossible. An action on the frames `[s, e)` scores
    `starts[s] + frames[s:e].sum() + ends[e - 1] + intervals[s, e]`. Any of them may be left out.

    Parameters
    ----------
    actions : sequence of str
        The name of each column.
    frames : (T, A) array_like, optional
        How well each action fits each frame.
    starts, ends : (T, A) array_like, optional
        The score of a step having that frame as its first, or as its last.
    intervals : mapping of str to (T + 1, T + 1) array_like or callable, optional
        By action, the score of a whole step, indexed by its start and end. A function takes arrays
        of starts and of ends and returns that block; it is asked only within the duration's reach.
    length : int, optional
        T, where no array gives it.

    Raises
    ------
    EvidenceError
        If the shapes disagree, an action is listed twice, or a score is plus infinity.

    Examples
    --------
    >>> len(Evidence(["cut", "mix"], frames=np.zeros((90, 2))))
    90
    """

    def __init__(
        self,
        actions: Sequence[str],
        frames: ArrayLike | None = None,
        starts: ArrayLike | None = None,
        ends: ArrayLike | None = None,
        intervals: Mapping[str, ArrayLike | IntervalScorer] | None = None,
        *,
        length: int | None = None,
    ) -> None:
        self.actions = tuple(actions)
        if len(set(self.actions)) < len(self.actions):
            twice = next(name for name in self.actions if self.actions.count(name) > 1)
            raise EvidenceError(f"The action {twice!r} is listed twice. Give it one column.")
        self._lengths = {} if length is None else {"length": length}
        self.frames = self._columns("frames", frames)
        self.starts = self._columns("starts", starts)
        self.ends = self._columns("ends", ends)
        self.intervals = {
            action: self._scorer(action, given) for action, given in (intervals or {}).items()
        }
        if not self._lengths:
            raise EvidenceError("Evidence needs an array of scores, or length= in frames.")
        if len(set(self._lengths.values())) > 1:
            found = ", ".join(f"{name} has {count}" for name, count in self._lengths.items())
            raise EvidenceError(f"The scores disagree about the number of frames: {found}.")

    def __len__(self) -> int:
        return next(iter(self._lengths.values()))

    def block(self, begin: int, end: int) -> StepScores:
        """The scores of some frames, without the interval scores.

        Parameters
        ----------
        begin, end : int
            The frames `[begin, end)`.

        Returns
        -------
        StepScores
        """
        rows = slice(begin, end)
        shape = (len(range(len(self))[rows]), len(self.actions))
        return StepScores(
            np.zeros(shape) if self.frames is None else self.frames[rows],
            None if self.starts is None else self.starts[rows],
            None if self.ends is None else self.ends[rows],
        )

    def _columns(self, kind: str, given: ArrayLike | None) -> Floats | None:
        if given is None:
            return None
        scores = as_scores(given, kind)
        if scores.ndim != 2 or scores.shape[1] != len(self.actions):
            raise EvidenceError(
                f"{kind} has shape {scores.shape}, but needs (frames, {len(self.actions)}): "
                "one row per frame and one column per action."
            )
        self._lengths[kind] = len(scores)
        return scores

    def _scorer(self, action: str, given: Any) -> IntervalScorer:
        if action not in self.actions:
            raise EvidenceError(f"intervals has {action!r}, which is not among the actions.")
        if callable(given):
            scorer: IntervalScorer = given
            return scorer
        kind = f"intervals[{action!r}]"
        table = as_scores(given, kind)
        if table.ndim != 2 or table.shape[0] != table.shape[1]:
            raise EvidenceError(f"{kind} has shape {table.shape}, but needs (T + 1, T + 1).")
        self._lengths[kind] = len(table) - 1
        return lambda starts, ends: table[starts[0] : starts[-1] + 1, ends[0] : ends[-1] + 1]


class PaddedEvidence:
    """Evidence followed by `extra` frames of which nothing is known."""

    def __init__(self, seen: ScoreSource, extra: int) -> None:
        if extra < 0:
            raise EvidenceError(f"A horizon must be 0 frames or more, not {extra}.")
        self._seen, self._extra = seen, extra
        self.actions = seen.actions
        self.intervals = {name: partial(self._intervals, name) for name in seen.intervals}

    def __len__(self) -> int:
        return len(self._seen) + self._extra

    def block(self, begin: int, end: int) -> StepScores:
        """The scores of frames `[begin, end)`."""
        last = len(self._seen)
        if begin >= last:
            return StepScores(np.zeros((end - begin, len(self.actions))))
        padding = ((0, max(end - last, 0)), (0, 0))
        seen = self._seen.block(begin, min(end, last))
        return StepScores(
            np.pad(seen.frames, padding),
            None if seen.starts is None else np.pad(seen.starts, padding),
            None if seen.ends is None else np.pad(seen.ends, padding),
        )

    def _intervals(self, action: str, starts: Ints, ends: Ints) -> Floats:
        scores = np.zeros((len(starts), len(ends)))
        starts, ends = starts[starts < len(self._seen)], ends[ends <= len(self._seen)]
        if len(starts) and len(ends):
            scores[: len(starts), : len(ends)] = self._seen.intervals[action](starts, ends)
        return scores


def as_scores(given: ArrayLike, kind: str) -> Floats:
    """`given` as floats, refusing what cannot be a log score."""
    try:
        scores = np.asarray(given)
        scores = scores if scores.dtype == np.float32 else scores.astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise EvidenceError(f"{kind} must be an array of numbers: {error}") from error
    if (scores == np.inf).any():
        place = np.argwhere(scores == np.inf)[0].tolist()
        raise EvidenceError(f"{kind} is plus infinity at {place}. Use a large finite score.")
    return scores
