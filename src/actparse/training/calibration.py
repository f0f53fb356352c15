"""Learning likelihood ratios from held-out probabilities, with look-alike classes pooled.

Two steps that begin with a reach into the same bin cannot be told apart by that reach, but a
classifier still prefers one of them, by chance. So classes whose held-out probabilities look the
same share their evidence, and the order of the steps decides between them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.detectors.windows.calibration import Calibration


def learn_calibration(
    held_out: Floats,
    classes: Ints,
    trained_on: Ints,
    heads: Sequence[slice],
    power: int,
    floor: float,
) -> Calibration:
    """`held_out` are probabilities for rows whose true `classes` are (heads, rows)."""
    matrices = []
    for head, known, trained in zip(heads, classes, trained_on, strict=True):
        count = head.stop - head.start
        shares = np.bincount(trained[trained >= 0], minlength=count) / max((trained >= 0).sum(), 1)
        profiles = np.zeros((count, count))
        np.add.at(profiles, known[known >= 0], held_out[known >= 0, head])
        likeness = np.eye(count)
        # "Nothing starts" is the last class of the second head, and resembles no start.
        pooled = slice(0, count - (head is heads[1]))
        likeness[pooled, pooled] = _likeness(profiles[pooled, pooled], shares[pooled] > 0) ** power
        likeness[likeness < 1e-4] = 0.0
        matrices.append((likeness / np.maximum(shares @ likeness, 1e-9)).astype(np.float32))
    return Calibration(matrices[0], matrices[1], floor)


def _likeness(profiles: Floats, trained: Bools) -> Floats:
    """From 0 to 1: the overlap of two classes' mean probabilities. One never seen is like all."""
    roots = np.sqrt(profiles / np.maximum(profiles.sum(axis=1, keepdims=True), 1e-12))
    likeness = roots @ roots.T
    np.fill_diagonal(likeness, 1.0)
    likeness[:, ~trained] = 1.0
    return likeness
