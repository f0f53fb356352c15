"""Linear discriminant analysis with soft classes, in which no row is scored by its own fold.

A classifier that has seen a row only repeats the label that it was given, right or wrong.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import log_softmax

from actparse.arrays import Floats, Ints
from actparse.training.settings import WeakSettings

# The fold of rows whose labels are real. They are always learned from, and never scored.
TIMED = -1


class FoldDiscriminants:
    """Gaussian classes that share one covariance, on (rows, features) that never change."""

    def __init__(self, features: Floats, folds: Ints, settings: WeakSettings) -> None:
        self._settings, self._folds = settings, np.unique(folds)
        self._rows = [np.flatnonzero(folds == fold) for fold in self._folds]
        centre = features.mean(axis=0)
        self._features = [features[rows] - centre for rows in self._rows]
        self._scatters = np.array([own.T @ own for own in self._features], float)

    def log_ratios(self, classes: Ints, count: int) -> Floats:
        """(rows, count): the log of how much likelier each class is at a row than anywhere.

        `classes` is (draws, rows), with -1 for unknown.
        """
        draw, row = np.nonzero(classes >= 0)
        weights, shape = np.full(len(row), 1 / len(classes), np.float32), (classes.shape[1], count)
        shares = csr_array((weights, (row, classes[draw, row])), shape)
        parts = [shares[rows] for rows in self._rows]
        sums = np.array([part.T @ own for part, own in zip(parts, self._features, strict=True)])
        sizes = np.array([part.sum(axis=0) for part in parts])
        scatters = self._scatters
        if (classes < 0).any():
            scatters = np.array([*map(_scatter, self._features, parts)])
        ratios = np.zeros(shape, np.float32)
        for fold, rows, own in zip(self._folds, self._rows, self._features, strict=True):
            if fold != TIMED:
                others = self._folds != fold
                totals = (each[others].sum(axis=0, dtype=float) for each in (sums, sizes, scatters))
                ratios[rows] = self._scored(own, *totals)
        return ratios

    def _scored(self, features: Floats, sums: Floats, sizes: Floats, scatter: Floats) -> Floats:
        settings, total = self._settings, max(sizes.sum(), 1.0)
        centre = sums.sum(axis=0) / total
        means = (sums + settings.prior_cells * centre) / (sizes[:, None] + settings.prior_cells)
        within = (scatter - (sums.T / np.maximum(sizes, 1e-6)) @ sums) / total
        within += (settings.ridge + settings.ridge_cells / total) * np.eye(len(within))
        directions = solve(within, means.T, assume_a="pos", check_finite=False)
        prior = np.log((sizes + 1) / (sizes + 1).sum()).astype(np.float32)
        offsets = prior - 0.5 * np.einsum("kd,dk->k", means, directions).astype(np.float32)
        return log_softmax(features @ directions.astype(np.float32) + offsets, axis=1) - prior


def _scatter(features: Floats, shares: csr_array) -> Floats:
    rows = np.flatnonzero(weights := shares.sum(axis=1))
    weighted = features[rows] * np.sqrt(weights[rows, None])
    return weighted.T @ weighted
