"""Gaussian mixtures as plain arrays, so that a saved model needs no scikit-learn."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.methods.signals import WILD

_MAX_ROWS = 10_000
_BLOCK_ROWS = 512  # keeps components x rows x d within the cache


class Mixture:
    """`weights` is (components,), `means` (components, d) and `covariances` (components, d, d)."""

    def __init__(self, weights: Floats, means: Floats, covariances: Floats) -> None:
        self.weights, self.means, self.covariances = weights, means, covariances

    @classmethod
    def by_bic(cls, rows: Floats, most: int, floor: float) -> Mixture:
        """The best of 1 to `most` components. `floor` is added to every variance."""
        from sklearn.mixture import GaussianMixture

        if len(rows) < 2:
            return cls._single(rows, floor)
        # A component needs more rows than dimensions, or its covariance is degenerate.
        counts = range(1, max(min(most, len(rows) // (rows.shape[1] + 2)), 1) + 1)
        fits = [_fit(GaussianMixture(k, reg_covar=floor, random_state=0), rows) for k in counts]
        best = min(fits, key=lambda fitted: fitted.bic(rows))
        return cls(best.weights_, best.means_, best.covariances_)

    @classmethod
    def dirichlet_process(cls, rows: Floats, most: int, seed: int) -> Mixture:
        """A variational Dirichlet-process mixture, without the components that it left empty."""
        from sklearn.mixture import BayesianGaussianMixture

        floor = 1e-4 * float(rows.var(axis=0).mean()) + 1e-9
        if len(rows) < 2:
            return cls._single(rows, floor)
        rows = rows[:: -(-len(rows) // _MAX_ROWS)]
        estimator = BayesianGaussianMixture(
            n_components=min(most, len(rows)),
            covariance_prior=np.atleast_2d(np.cov(rows.T)) + floor * np.eye(rows.shape[1]),
            reg_covar=floor,
            tol=1e-3 * len(rows),
            random_state=seed,
        )
        used = np.unique(_fit(estimator, rows).predict(rows))
        return cls(estimator.weights_[used], estimator.means_[used], estimator.covariances_[used])

    @classmethod
    def _single(cls, rows: Floats, floor: float) -> Mixture:
        return cls(np.ones(1), rows[:1], floor * np.eye(rows.shape[1])[None])

    def __len__(self) -> int:
        return len(self.weights)

    def log_densities(self, rows: Floats) -> Floats:
        """(rows, components): the log of each component's weight times its density."""
        whitening, constants = self._factors
        whitened = (rows.clip(-WILD, WILD) - self.means[:, None]) @ whitening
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

    @classmethod
    def from_stored(cls, stored: dict[str, Floats], dimensions: int) -> Mixture:
        """Raises ValueError unless the arrays are a mixture over `dimensions`."""
        mixture = cls(**stored)
        shape = (len(mixture), dimensions, dimensions)
        shapes = mixture.weights.shape, mixture.means.shape, mixture.covariances.shape
        if shapes != (shape[:1], shape[:2], shape) or not mixture.weights.min() > 0:
            raise ValueError("a mixture's arrays do not fit together")
        if not np.isfinite(mixture.log_densities(np.zeros((1, dimensions)))).all():
            raise ValueError("a mixture is not finite")
        return mixture

    def to_stored(self) -> dict[str, Floats]:
        """The constructor's arguments."""
        return {"weights": self.weights, "means": self.means, "covariances": self.covariances}

    @cached_property
    def _factors(self) -> tuple[Floats, Floats]:
        lower = np.linalg.cholesky(self.covariances)
        volumes = np.log(np.diagonal(lower, axis1=1, axis2=2) * np.sqrt(2 * np.pi)).sum(axis=1)
        return np.linalg.inv(lower).transpose(0, 2, 1), np.log(self.weights) - volumes


def _fit(estimator: Any, rows: Floats) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(rows)
