"""Small forests with which no row is scored by its own fold."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.detectors.classifiers.forest import vote
from actparse.training.classifiers.forest import grow_forest
from actparse.training.settings import ForestSettings
from actparse.training.targets import choose_frames
from actparse.training.weak.discriminant import TIMED


def fold_forest_ratios(
    codes: Ints, folds: Ints, classes: Ints, count: int, forest: ForestSettings, most_rows: int
) -> Floats:
    """(rows, count): how much likelier each class is at a row than anywhere, or 1 if unseen.

    `classes` has -1 for unknown. The columns of `codes` must be in no particular order.
    """
    rng, columns = np.random.default_rng(0), np.arange(codes.shape[1])
    classes, ratios = classes.astype(np.int32), np.ones((len(codes), count), np.float32)
    for fold in np.setdiff1d(folds, TIMED):
        own = folds == fold
        if len(rows := choose_frames(np.where(own, -1, classes), most_rows, rng)):
            votes = np.zeros((own.sum(), count), np.float32)
            vote(grow_forest(codes, classes, rows, columns, rng, forest), codes[own], votes, 0)
            shares = np.bincount(classes[rows], minlength=count) / len(rows)
            ratios[own] = np.where(shares > 0, votes / np.maximum(shares, 1e-9), 1)
    return ratios
