"""From log ratios to a frame's final scores, offline and live alike."""

from __future__ import annotations

from dataclasses import astuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.detectors.base import Weights
from actparse.detectors.calibration import FLOOR
from actparse.jit import kernel
from actparse.training.training_set import PHASES

# A frame is usual (0), or else nothing was measured, nothing moves, or it is like nothing known.
BLANK, STILL, NOVEL = 1, 2, 3

_LEAST = float(np.log(FLOOR))
_NATS_PER_ODD_UNIT = 1.0
_START_WHILE_STILL = -12.0


def as_vector(weights: Weights) -> Floats:
    """The weights as kernels take them."""
    return np.array(astuple(weights), np.float32)


def odd_scores(weights: Floats, unit: int) -> Floats:
    """(states, 2): the scores of a pause and of an unknown step, in each state of a frame."""
    wins = _NATS_PER_ODD_UNIT / unit
    loses = weights[0] * (_LEAST + min(weights[2], 0)) - wins
    return np.array([[loses, loses], [loses, 0], [wins, loses], [loses, wins]], np.float32)


@kernel
def weigh(rows: Floats, states: Ints, weights: Floats, background: int) -> None:
    """Weight rows of log ratios in place. The classifier is not believed in an odd state."""
    frames, starts, bias, step = weights[0], weights[1], weights[2], weights[3]
    split = rows.shape[1] // (PHASES + 1) * PHASES
    for row in range(len(rows)):
        state = states[row]
        for kind in range(split):
            shift = bias if kind // PHASES == background else np.float32(0)
            rows[row, kind] = 0 if state else frames * (rows[row, kind] + shift)
        for kind in range(split, rows.shape[1]):
            weighted = _START_WHILE_STILL if state == STILL else starts * rows[row, kind] + step
            rows[row, kind] = 0 if state == BLANK else weighted
