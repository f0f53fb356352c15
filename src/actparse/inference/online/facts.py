"""Hard facts on a stream: that a frame, perhaps one that has passed, belongs to some action."""

from __future__ import annotations

import difflib
import logging
from typing import Any

import numpy as np

from actparse.arrays import Floats
from actparse.errors import NoParseError, UsageError, listed
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.online.filter import ForwardFilter

# A fact may come this many frames late even if the lag is shorter.
_LEAST_REACH = 128

# The arguments of `ForwardFilter.take`, for one frame.
_Row = tuple[Floats, Floats | None, Floats | None, Floats | None]


class FactFilter:
    """Feeds a filter, and makes it agree with facts about any of its last `reach` frames.

    It keeps a checkpoint from every `reach` frames, and the scores since the last but one. A late
    fact sends the filter through them again. `facts` has the action of each frame that has one.
    """

    def __init__(self, forward: ForwardFilter, labels: ArcLabels) -> None:
        self.reach = max(forward.lag, _LEAST_REACH)
        self.facts: dict[int, str] = {}
        self._filter, self._labels = forward, labels
        self._checkpoints: dict[int, dict[str, Any]] = {}
        self._rows: list[_Row] = []
        self._first = self._next_checkpoint = 0  # `_first` is the frame of the first row

    def take(self, row: _Row) -> None:
        """Take the scores of one more frame, which must not be changed afterwards."""
        if not self._take(row):
            action = self.facts.pop(self._filter.frames - 1)
            message = "%r was reported, but cannot be going on now. That is ignored."
            logging.getLogger("actparse").warning(message, action)

    def observe(self, action: str, frame: int) -> None:
        """Add a fact, which waits if its frame is still to come. On failure nothing changes."""
        now, actions = self._filter.frames, self._labels.actions
        if action not in actions:
            close = difflib.get_close_matches(str(action), actions, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Use {listed(actions)}."
            raise UsageError(f"{str(action)[:80]!r} is not an action. {hint}")
        if frame < (earliest := max(now - self.reach, self._first)):
            raise UsageError(
                f"{action!r} is reported for frame {frame}, but only those from {earliest} on can "
                "be revised. Check that its time is on the clock of the frames."
            )
        if (other := self.facts.setdefault(frame, action)) != action:
            raise NoParseError(f"{action!r} is reported for the same moment as {other!r}.")
        if frame >= now or (frame == now - 1 and self._condition(action)):
            return
        begin = max(each for each in self._checkpoints if each <= frame)
        checkpoint, rows = self._checkpoints[begin], self._rows[begin - self._first :]
        if not self._replay(begin, checkpoint, rows):
            del self.facts[frame]
            self._replay(begin, checkpoint, rows)
            raise NoParseError(
                f"No parse has {action!r} at frame {frame}: the other facts, the steps' lengths or "
                "a strict grammar rule it out."
            )

    def _take(self, row: _Row) -> bool:
        """False if no path agrees with the frame's fact."""
        frame = self._first + len(self._rows)
        if frame >= self._next_checkpoint:
            self._add_checkpoint(frame)
        self._rows.append(row)
        self._filter.take(*row)
        return frame not in self.facts or self._condition(self.facts[frame])

    def _condition(self, action: str) -> bool:
        return self._filter.condition(self._labels.action == self._labels.index(action))

    def _add_checkpoint(self, frame: int) -> None:
        first = max(self._checkpoints, default=frame)
        del self._rows[: first - self._first]
        self._checkpoints = {at: one for at, one in self._checkpoints.items() if at == first}
        self._checkpoints[frame] = self._filter.checkpoint()
        self.facts = {at: action for at, action in self.facts.items() if at >= first}
        self._first, self._next_checkpoint = first, frame + self.reach

    def _replay(self, begin: int, checkpoint: dict[str, Any], rows: list[_Row]) -> bool:
        self._filter.rewind(checkpoint)
        for frame, row in enumerate(rows, begin):
            if frame > begin and frame in self._checkpoints:
                self._checkpoints[frame] = self._filter.checkpoint()
            try:
                self._filter.take(*row)
            except NoParseError:
                return False
            if frame in self.facts and not self._condition(self.facts[frame]):
                return False
        return True

    def snapshot(self) -> dict[str, Any]:
        """All that changes but the filter. The later checkpoint would only save time."""
        return {
            "facts": [[frame, action] for frame, action in self.facts.items()],
            "checkpoint": self._checkpoints.get(self._first),
            "rows": [_stacked(scores) for scores in zip(*self._rows, strict=True)],
        }

    def restore(self, snapshot: dict[str, Any] | None) -> None:
        """Go on from `snapshot`, once the filter has. With none, no earlier frame is revised."""
        self._first = self._next_checkpoint = self._filter.frames
        if snapshot is None:
            return
        self.facts = {int(frame): str(action) for frame, action in snapshot["facts"]}
        if snapshot["rows"]:
            count = len(snapshot["rows"][0])
            kinds = ([None] * count if one is None else np.array(one) for one in snapshot["rows"])
            self._rows = list(zip(*kinds, strict=True))
            self._first -= count
            self._checkpoints = {self._first: snapshot["checkpoint"]}
            self._next_checkpoint = self._first + self.reach


def _stacked(scores: tuple[Floats | None, ...]) -> Floats | None:
    """Scores of one kind as one array. Absent ones, and lengths that a table lacks, count as 0."""
    if not (shapes := {each.shape for each in scores if each is not None}):
        return None
    stacked = np.zeros((len(scores), *max(shapes)))
    for row, each in zip(stacked, scores, strict=True):
        if each is not None:
            row[:, : each.shape[1]] = each
    return stacked
