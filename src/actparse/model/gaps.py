"""Leaving out the middle of very long gaps in a signal, so that they cost no time."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.known import Known
from actparse.data.runs import has_value, true_runs
from actparse.data.step_scores import ABSENT
from actparse.model.cells import Cells
from actparse.model.task.task import Task

# At each end of a gap, there stays room for the unseen rest of a cycle.
_KEPT_CYCLES = 1.25
_LEAST_CYCLES, _LEAST_FRAMES = 10, 20_000


@dataclass(frozen=True, eq=False)
class Shortening:
    """Of so many `frames`, each row of `middles` keeps only its first cell, which is idle time."""

    frames: int
    stride: int
    middles: Ints

    @classmethod
    def of(cls, task: Task, values: Floats) -> Shortening:
        """The gaps that last many cycles."""
        gaps: Ints = np.empty((0, 2), np.int64)
        cycle, stride = task.timing.cycle, task.stride
        least = max(_LEAST_CYCLES * cycle, _LEAST_FRAMES)
        # Models of version 1 do not take a gap for idle time.
        if len(values) >= least and task.settings.unseen_cycle_nats:
            gaps = true_runs(~has_value(values))
        margin = math.ceil(_KEPT_CYCLES * cycle / stride) + 2
        middles = gaps[np.diff(gaps)[:, 0] >= least] // stride + [margin, -margin]
        return cls(len(values), stride, (middles * stride).astype(np.int64))

    def values(self, whole: Floats) -> Floats:
        """The frames that are left."""
        cuts = [0, *(self.middles + np.array([self.stride, 0])).ravel(), self.frames]
        parts = [whole[start:end] for start, end in np.reshape(cuts, (-1, 2))]
        return np.concatenate(parts) if len(self.middles) else whole

    def marked(self, signal: Ints) -> Ints:
        """The codes of those frames, with the cells that stand for the others."""
        signal = signal.copy()
        signal[self._places[:, None] + np.arange(self.stride)] = ABSENT
        return signal

    def original(self, boundary: int) -> int:
        """Where a boundary between the frames that are left lies among all."""
        return boundary + int(self._left_out[self._places + self.stride <= boundary].sum())

    def cells(self, length: int, known: Known) -> Cells | None:
        """Those of the frames that are left, or None if a fact needs the others."""
        cells = Cells.of(self.frames, self.stride, length, known)
        if not len(self.middles):
            return cells
        kept = np.ones(len(cells.edges), bool)
        for first, last in cells.edges.searchsorted(self.middles):
            if known.steps is not None or cells.fixed[first - 2 : last + 2].any():
                return None
            kept[first + 1 : last] = False
        edges, own = cells.edges[kept], cells.own[kept]
        left_out = np.append(0, np.cumsum(self._left_out))
        left_out = left_out[self.middles[:, 1].searchsorted(edges, "right")]
        return Cells(edges - left_out, own, known.on_cells(own), cells.fixed[kept[:-1]], left_out)

    @property
    def _left_out(self) -> Ints:
        return np.diff(self.middles)[:, 0] - self.stride

    @property
    def _places(self) -> Ints:
        """Where each middle's cell begins among the frames that are left."""
        return self.middles[:, 0] - np.cumsum(self._left_out) + self._left_out
