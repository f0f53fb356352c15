"""From log ratios to a frame's final scores, offline and live alike."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.detectors.windows.anomalies import FIRST, GAP, STILL, USUAL
from actparse.jit import kernel


class Weighting(NamedTuple):
    """A row has `split` frame scores, of which background's are the `phases` from `background` on.

    `weights` are the `ScoreWeights`, and then the last three of the `AnomalyThresholds`.
    """

    weights: Floats
    split: int
    phases: int
    background: int


@kernel
def weigh(weighting: Weighting, rows: Floats, conditions: Ints) -> None:
    """Weight rows of log ratios in place. The classifier is believed only about usual frames."""
    weights, split, phases, background = weighting
    frames, starts, bias, insertion = weights[0], weights[1], weights[2], weights[3]
    for row in range(len(rows)):
        condition = conditions[row]
        rival = -np.inf
        for kind in range(split):
            if not background <= kind < background + phases:
                rival = max(rival, rows[row, kind])
        idle = weights[6] * max(rows[row, background] - rival - weights[5], 0)
        for kind in range(split):
            shift = bias if background <= kind < background + phases else np.float32(0)
            rows[row, kind] = frames * (rows[row, kind] + shift) if condition == USUAL else 0
        rows[row, background] += idle if condition == USUAL else 0
        for kind in range(split, rows.shape[1]):
            weighted = weights[4] if condition == STILL else starts * rows[row, kind] + insertion
            rows[row, kind] = 0 if condition in (FIRST, GAP) else weighted
