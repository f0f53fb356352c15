"""Linear discriminant analysis with soft classes, in which no row is scored by its own fold.

A classifier that has seen a row only repeats the label that it was given, right or wrong.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from actparse.arrays import Floats, Ints
from actparse.training.settings import WeakSettings


class Discriminant:
    """Gaussian classes that share one covariance, on (rows, features) that never change."""

    def __init__(self, features: Floats, folds: Ints, settings: WeakSettings) -> None:
        self._settings = settings
        self._rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        features = features - features.mean(axis=0)
        self._features = [features[rows] for rows in self._rows]
        scatter = (features.T @ features).astype(float) / len(features)
        self._covariance = scatter + settings.ridge * np.eye(len(scatter))
        self._count = len(features)

    def log_ratios(self, classes: Ints, count: int) -> Floats:
        """(rows, count): how much likelier each class is at each row than it is anywhere.

        `classes` is (samples, rows), with -1 for unknown. A class with no rows scores about 0.
        """
        sample, row = np.nonzero(classes >= 0)
        weights = np.full(len(row), 1 / len(classes), np.float32)
        shares = csr_array((weights, (row, classes[sample, row])), (self._count, count))
        parts = [shares[rows].T for rows in self._rows]
        sums = np.array([part @ own for part, own in zip(parts, self._features, strict=True)])
        sizes = np.array([part.sum(axis=1) for part in parts])
        ratios = np.empty((self._count, count), np.float32)
        for fold, (rows, own) in enumerate(zip(self._rows, self._features, strict=True)):
            others = np.arange(len(parts)) != fold
            ratios[rows] = self._scored(own, sums[others].sum(axis=0), sizes[others].sum(axis=0))
        return ratios

    def _scored(self, features: Floats, sums: Floats, sizes: Floats) -> Floats:
        settings = self._settings
        means = sums / (sizes[:, None] + settings.prior_cells)
        within = self._covariance - (means.T * sizes) @ means / self._count
        directions = np.linalg.solve(within, means.T).astype(np.float32)
        prior = np.log((sizes + 1) / (sizes + 1).sum()).astype(np.float32)
        offsets = prior - 0.5 * np.einsum("kd,dk->k", means, directions).astype(np.float32)
        logs = log_softmax(features @ directions + offsets, axis=1) - prior
        return np.logaddexp(logs, np.float32(np.log(settings.floor)))
