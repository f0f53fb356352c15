"""From class probabilities to log ratios."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.arrays import Float32s, Floats
from actparse.detectors.classifiers.network import multiply
from actparse.jit import kernel, subroutine
from actparse.storage import Chance, require, require_shape, require_within

_TINY = np.float32(1e-12)


class Calibration(NamedTuple):
    """For each head, the matrix that takes probabilities to the ratio of each class's pool.

    A ratio is against the `shares` of training, and none is less than about `floor`. `powers` is
    (2, 2) or has no rows: for each head, those on a pool's ratio and on a class's within it.
    """

    phases: Float32s
    starts: Float32s
    floor: Chance
    shares: Float32s
    powers: Float32s

    def check(self, phases: int, starts: int) -> None:
        """Raise `ValueError` unless the heads have these sizes."""
        for matrix, size in ((self.phases, phases), (self.starts, starts)):
            require_shape(matrix, (size, size), "calibration")
            require((matrix >= 0).all(), "calibration")
        require_shape(self.shares, (phases + starts,), "calibration")
        require(self.powers.shape in ((0, 2), (2, 2)), "calibration")
        require_within(self.shares, 0, 2, "calibration")
        require_within(self.powers, 0, 10, "calibration")


@kernel
def log_ratios(calibration: Calibration, probabilities: Floats) -> Floats:
    """(rows, classes - 1): each phase against nothing known, then each start against no start."""
    split, floor = len(calibration.phases), np.float32(calibration.floor)
    out = np.empty((len(probabilities), probabilities.shape[1] - 1), np.float32)
    ratios, shares = np.empty(probabilities.shape[1], np.float32), calibration.shares
    for row in range(len(out)):
        given = probabilities[row]
        multiply(given[:split], calibration.phases, ratios[:split])
        multiply(given[split:], calibration.starts, ratios[split:])
        for head in range(len(calibration.powers)):
            begin, end = (split, out.shape[1]) if head else (0, split)
            _temper(
                ratios[begin:end], given[begin:end], shares[begin:end], calibration.powers[head]
            )
        for kind in range(out.shape[1]):
            against = np.float32(1) + floor if kind < split else ratios[-1] + floor
            out[row, kind] = np.log((ratios[kind] + floor) / against)
    return out


@subroutine
def _temper(ratios: Floats, given: Floats, shares: Floats, powers: Floats) -> None:
    """Raise the pools' `ratios` to `powers` in place, and keep the total probability."""
    before = after = _TINY
    for kind in range(len(ratios)):
        before += given[kind]
    mean = before / max(shares.sum(), _TINY)
    for kind in range(len(ratios)):
        pool = max(ratios[kind] / mean, _TINY)
        own = max(given[kind] / (shares[kind] * mean), _TINY) if shares[kind] else pool
        ratios[kind] = np.exp((powers[0] - powers[1]) * np.log(pool) + powers[1] * np.log(own))
        after += ratios[kind] * shares[kind]
    for kind in range(len(ratios)):
        ratios[kind] = ratios[kind] * before / after if shares[kind] else mean
