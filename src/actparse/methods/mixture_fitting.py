"""Fitting Gaussian mixtures with scikit-learn."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from actparse.arrays import Floats
from actparse.methods.mixture import Mixture

_MOST_ROWS = 10_000  # bounds the time of a fit; neighbouring frames add little
_VARIANCE_FLOOR = 1e-4  # of the mean variance: a repeated value must not collapse a component
_TOLERANCE = 1e-3  # scikit-learn's default, but per row, since its variational bound is a sum


def fit_by_bic(rows: Floats, most: int, floor: float) -> Mixture:
    """The best of 1 to `most` components by the BIC. `floor` is added to every variance."""
    if len(rows) < 2:
        return _around_one_row(rows, floor)
    # A component needs more rows than dimensions, or its covariance is degenerate.
    counts = range(1, max(min(most, len(rows) // (rows.shape[1] + 2)), 1) + 1)
    fits = [_fit(GaussianMixture(k, reg_covar=floor, random_state=0), rows) for k in counts]
    best = min(fits, key=lambda fitted: fitted.bic(rows))
    return Mixture(best.weights_, best.means_, best.covariances_)


def fit_dirichlet_process(rows: Floats, most: int, seed: int) -> Mixture:
    """A variational Dirichlet-process mixture, without the components that it left empty."""
    floor = _VARIANCE_FLOOR * float(rows.var(axis=0).mean()) + 1e-9
    if len(rows) < 2:
        return _around_one_row(rows, floor)
    rows = rows[:: -(-len(rows) // _MOST_ROWS)]
    estimator = BayesianGaussianMixture(
        n_components=min(most, len(rows)),
        covariance_prior=np.atleast_2d(np.cov(rows.T)) + floor * np.eye(rows.shape[1]),
        reg_covar=floor,
        tol=_TOLERANCE * len(rows),
        random_state=seed,
    )
    used = np.unique(_fit(estimator, rows).predict(rows))
    return Mixture(estimator.weights_[used], estimator.means_[used], estimator.covariances_[used])


def _around_one_row(rows: Floats, floor: float) -> Mixture:
    """scikit-learn needs two rows."""
    return Mixture(np.ones(1), rows[:1], floor * np.eye(rows.shape[1])[None])


def _fit(estimator: Any, rows: Floats) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return estimator.fit(rows)
