"""Fitting the RAPTOR-style sub-classifiers."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from actparse.arrays import Floats, Int64s, Ints
from actparse.methods.changepoints.sub_classifiers import RaptorSubClassifiers
from actparse.methods.channels import Scaling

_COMPONENTS = 3  # a few ways of doing one part of an action; a bin has too few frames for more
_ITERATIONS = 6  # the components start from different performances, so EM needs few
_MOST_ROWS = 2000  # bounds the time for one mixture, and is plenty for three components
_PRIOR_FRAMES = 2.0  # at unit variance, so that a component with hardly any frames stays broad
_LEAST_VARIANCE = 0.02  # standardised: a new person differs by more than one person's frames do


def fit_raptor(
    features: Floats, classes: Ints, offsets: Ints, edges: Int64s
) -> RaptorSubClassifiers:
    """`classes` is each frame's sub-classifier, of which action `a` has `offsets[a]:offsets[a+1]`.

    A sub-classifier also learns from its two neighbours' frames, as RAPTOR's windows overlap.
    """
    scaling = Scaling.of(features)
    scaled = scaling.apply(features)
    order = np.argsort(classes, kind="stable")
    bounds = np.searchsorted(classes[order], np.arange(offsets[-1] + 1))
    members = [
        order[bounds[max(own - 1, first)] : bounds[min(own + 2, last)]]
        for first, last in pairwise(offsets)
        for own in range(first, last)
    ]
    mixtures = [
        _fit_groups(scaled[rows[:: len(rows) // _MOST_ROWS + 1]], edges)
        for rows in (*members, order)
    ]
    return RaptorSubClassifiers(scaling, edges, *map(np.stack, zip(*mixtures, strict=True)))


def _fit_groups(rows: Floats, edges: Ints) -> tuple[Floats, Floats, Floats]:
    """EM for the diagonal mixtures of all groups at once: their weights, means and precisions.

    scikit-learn's mixtures take no missing values, nor fewer rows than components.
    """
    groups = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    seen, values = np.isfinite(rows), np.nan_to_num(rows)
    # Rows come in order of recordings, so the components start from different performances.
    shares = np.zeros((_COMPONENTS, len(rows), len(edges) - 1))
    shares[np.arange(len(rows)) * _COMPONENTS // max(len(rows), 1), np.arange(len(rows))] = 1
    for _ in range(_ITERATIONS):
        counted = shares[:, :, groups] * seen
        counts = counted.sum(axis=1) + _PRIOR_FRAMES
        means = np.einsum("knf,nf->kf", counted, values) / (counts - _PRIOR_FRAMES + 1e-3)
        squares = np.square(values - means[:, None])
        scatter = np.einsum("knf,knf->kf", counted, squares) + _PRIOR_FRAMES
        variances = scatter / counts + _LEAST_VARIANCE
        weights = (shares.sum(axis=1) + 1) / (len(rows) + _COMPONENTS)
        misfit = (squares / variances[:, None] + np.log(variances)[:, None]) * seen
        logs = np.log(weights)[:, None] - 0.5 * np.add.reduceat(misfit, edges[:-1], axis=2)
        shares = np.exp(logs - logs.max(axis=0))
        shares /= shares.sum(axis=0)
    return weights, means, 1 / variances
