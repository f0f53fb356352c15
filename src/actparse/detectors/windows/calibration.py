"""From class probabilities to log ratios."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Float32s, Floats
from actparse.detectors.classifiers.network import multiply
from actparse.jit import kernel
from actparse.storage import Chance, require, require_shape


class Calibration(NamedTuple):
    """For each head, the matrix that takes probabilities to ratios against the classes' shares.

    No ratio is less than about `floor`.
    """

    phases: Float32s
    starts: Float32s
    floor: Chance

    def check(self, phases: int, starts: int) -> None:
        """Raise `ValueError` unless the heads have these sizes."""
        for matrix, size in ((self.phases, phases), (self.starts, starts)):
            require_shape(matrix, (size, size), "calibration")
            require((matrix >= 0).all(), "calibration")


@kernel
def log_ratios(calibration: Calibration, probabilities: Floats) -> Floats:
    """(rows, classes - 1): each phase against nothing known, then each start against no start."""
    split, floor = len(calibration.phases), np.float32(calibration.floor)
    out = np.empty((len(probabilities), probabilities.shape[1] - 1), np.float32)
    ratios = np.empty(probabilities.shape[1], np.float32)
    for row in range(len(out)):
        multiply(probabilities[row, :split], calibration.phases, ratios[:split])
        multiply(probabilities[row, split:], calibration.starts, ratios[split:])
        for kind in range(out.shape[1]):
            against = np.float32(1) + floor if kind < split else ratios[-1] + floor
            out[row, kind] = np.log((ratios[kind] + floor) / against)
    return out
