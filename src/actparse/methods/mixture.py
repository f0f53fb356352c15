"""Gaussian mixtures as plain arrays, so that a saved model runs without scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.methods.channels import clip_glitches
from actparse.storage import require, require_shape

_BLOCK_ROWS = 512  # keeps components x rows x dimensions within the processor's cache


@dataclass(frozen=True, eq=False)
class Mixture:
    """K weighted Gaussians in D dimensions. The weights need not sum to 1."""

    weights: Floats  # (K,)
    means: Floats  # (K, D)
    covariances: Floats  # (K, D, D)

    @classmethod
    def joining(cls, mixtures: Sequence[Mixture]) -> Mixture:
        """The components of all `mixtures`, in order."""
        return cls(
            np.concatenate([mixture.weights for mixture in mixtures]),
            np.concatenate([mixture.means for mixture in mixtures]),
            np.concatenate([mixture.covariances for mixture in mixtures]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    def log_densities(self, rows: Floats) -> Floats:
        """(rows, K): the log of each component's weight times its density."""
        whitening, constants = self._factors
        whitened = (clip_glitches(rows) - self.means[:, None]) @ whitening
        return constants - 0.5 * np.square(whitened).sum(axis=2).T

    def assign(self, rows: Floats) -> Ints:
        """The most probable component of each row."""
        blocks = np.array_split(rows, len(rows) // _BLOCK_ROWS + 1)
        return np.concatenate([self.log_densities(block).argmax(axis=1) for block in blocks])

    def conditional(self, known: Bools, values: Floats) -> Mixture:
        """The mixture over the other dimensions, given `values` of the `known` ones."""
        seen, rest = self.covariances[:, known], self.covariances[:, ~known]
        marginal = Mixture(self.weights, self.means[:, known], seen[:, :, known])
        logs = marginal.log_densities(values[None])[0]
        weights = np.exp(logs - logs.max())
        gains = np.linalg.solve(marginal.covariances, seen[:, :, ~known])
        return Mixture(
            weights / weights.sum(),
            self.means[:, ~known] + np.einsum("ks,ksr->kr", values - marginal.means, gains),
            rest[:, :, ~known] - rest[:, :, known] @ gains,
        )

    def check(self, dimensions: int) -> None:
        """Refuse stored arrays that are not a mixture in so many dimensions."""
        require_shape(self.weights, (None,), "mixture weights")
        require_shape(self.means, (len(self), dimensions), "mixture means")
        require_shape(self.covariances, (len(self), dimensions, dimensions), "mixture covariances")
        require(len(self) and self.weights.min() > 0, "mixture weights")
        require(np.isfinite(self.log_densities(np.zeros((1, dimensions)))).all(), "mixture")

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        """Each component's whitening matrix, and the log of its weighted density at its mean."""
        lower = np.linalg.cholesky(self.covariances)
        volumes = np.log(np.diagonal(lower, axis1=1, axis2=2) * np.sqrt(2 * np.pi)).sum(axis=1)
        return np.linalg.inv(lower).transpose(0, 2, 1), np.log(self.weights) - volumes
