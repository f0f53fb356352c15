"""Temporal sub-classifiers: each judges frames as one of the B parts of one action."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import Any, Protocol

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.errors import UsageError
from actparse.jit import kernel
from actparse.methods.signals import Scaling

_COMPONENTS = 3
_ITERATIONS = 6
_MAX_ROWS = 2000
_PRIOR_FRAMES = 2.0
_LEAST_VARIANCE = 0.02
_OUTLIERS = 0.02


class Classifier(Protocol):
    """Sub-classifiers are numbered through all actions, each action's in order of time."""

    def likelihoods(self, features: Floats, first: int, last: int) -> Floats:
        """(frames, last - first): log ratios against an average frame."""


class Raptor:
    """In the style of Hayes and Shah's RAPTOR: a Gaussian mixture per sub-classifier and group.

    `means` and `precisions` are (sub-classifiers + 1, components, features), and `weights` is
    (sub-classifiers + 1, components, groups). The last mixture is that of all frames.
    """

    def __init__(
        self, scaling: Scaling, edges: Ints, weights: Floats, means: Floats, precisions: Floats
    ) -> None:
        self._scaling, self._edges = scaling, edges
        self._weights, self._means, self._precisions = weights, means, precisions
        self._terms = np.log(weights), means, precisions, np.log(precisions)

    @classmethod
    def learn(cls, features: Floats, parts: Ints, offsets: Ints, edges: Ints) -> Raptor:
        """`parts` is each frame's sub-classifier; action `a` has `offsets[a]:offsets[a + 1]`.

        A sub-classifier also learns from its two neighbours' frames, as RAPTOR's windows overlap.
        """
        scaling = Scaling.learn(features)
        scaled = scaling.apply(features)
        order = np.argsort(parts, kind="stable")
        bounds = np.searchsorted(parts[order], np.arange(offsets[-1] + 1))
        members = [
            order[bounds[max(part - 1, first)] : bounds[min(part + 2, last)]]
            for first, last in pairwise(offsets)
            for part in range(first, last)
        ]
        mixtures = [
            _fit_groups(scaled[rows[:: len(rows) // _MAX_ROWS + 1]], edges)
            for rows in (*members, order)
        ]
        return cls(scaling, edges, *map(np.stack, zip(*mixtures, strict=True)))

    def likelihoods(self, features: Floats, first: int, last: int) -> Floats:
        """(frames, last - first): the mean log ratio of the groups. Missing values drop out."""
        return _log_ratios(self._scaling.apply(features), self._edges, self._terms, first, last)

    def to_stored(self) -> dict[str, Any]:
        """The arrays that `from_stored` takes."""
        return {
            "scaling": list(self._scaling),
            "mixtures": [self._weights, self._means, self._precisions],
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any], edges: Ints) -> Raptor:
        """Shapes are checked, because the kernel trusts them."""
        scaling = Scaling(*stored["scaling"])
        weights, means, precisions = stored["mixtures"]
        if not (
            means.shape == precisions.shape == (*weights.shape[:2], edges[-1])
            and weights.shape[2] == len(edges) - 1
            and scaling.centre.shape == scaling.spread.shape == means.shape[2:]
            and len(weights)
        ):
            raise ValueError("the classifier's arrays do not fit together")
        return cls(scaling, edges, weights, means, precisions)


class Borrowed:
    """Any fitted classifier with scikit-learn's `predict_proba` and `classes_`.

    Its classes are the sub-classifiers, and `shares` is how often each occurred in training.
    """

    def __init__(self, estimator: Any, shares: Floats) -> None:
        self.estimator, self.shares = estimator, shares

    @classmethod
    def learn(cls, estimator: Any, features: Floats, parts: Ints, count: int) -> Borrowed:
        """Fit `estimator` itself. Missing values reach it as 0."""
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
            raise UsageError(
                "This method's detector must have fit(X, y) and predict_proba(X), as "
                f"scikit-learn's classifiers do, and a {type(estimator).__name__} does not."
            )
        estimator.fit(np.nan_to_num(features), parts)
        return cls(estimator, (np.bincount(parts, minlength=count) + 1) / (len(parts) + count))

    def likelihoods(self, features: Floats, first: int, last: int) -> Floats:
        """(frames, last - first): posterior over prior, which is the ratio of likelihoods."""
        chances = np.zeros((len(features), len(self.shares)))
        chances[:, self.estimator.classes_] = self.estimator.predict_proba(np.nan_to_num(features))
        return np.log((1 - _OUTLIERS) * (chances / self.shares)[:, first:last] + _OUTLIERS)


def pool(likelihoods: Floats) -> Floats:
    """Max pooling along the last axis: a part may be matched by either neighbour instead."""
    pooled = likelihoods.copy()
    np.maximum(pooled[..., 1:], likelihoods[..., :-1], out=pooled[..., 1:])
    np.maximum(pooled[..., :-1], likelihoods[..., 1:], out=pooled[..., :-1])
    return pooled


def running_totals(likelihoods: Floats) -> Floats:
    """(frames + 1, parts): the sums that `whole_likelihoods` takes."""
    return np.vstack([np.zeros(likelihoods.shape[1]), likelihoods.cumsum(axis=0)])


@kernel
def whole_likelihoods(totals: Floats, starts: Ints, ends: Ints) -> Floats:
    """The summed, max-pooled log likelihood of each `[start, end)` as one complete action.

    Frames past the end of `totals` are yet to come, and add nothing.
    """
    seen, parts = totals.shape[0] - 1, totals.shape[1]
    scores = np.zeros(len(starts))
    for index in range(len(starts)):
        start, length = starts[index], ends[index] - starts[index]
        for part in range(parts):
            begin = min(start + part * length // parts, seen)
            end = min(start + (part + 1) * length // parts, seen)
            best = -np.inf
            for near in range(max(part - 1, 0), min(part + 2, parts)):
                best = max(best, totals[end, near] - totals[begin, near])
            scores[index] += best
    return scores


def _fit_groups(rows: Floats, edges: Ints) -> tuple[Floats, Floats, Floats]:
    """EM for the diagonal mixtures of all groups at once, with missing values left out."""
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


@kernel
def _log_ratios(features: Floats, edges: Ints, terms: Any, first: int, last: int) -> Floats:
    average, groups = len(terms[0]) - 1, len(edges) - 1
    ratios = np.zeros((len(features), last - first))
    for frame in range(len(features)):
        row = features[frame]
        for group in range(groups):
            usual = _log_density(row, edges, terms, average, group)
            for part in range(first, min(last, average)):
                ratio = min(_log_density(row, edges, terms, part, group) - usual, 50.0)
                # The floor keeps one stray group from vetoing the rest.
                floored = math.log((1 - _OUTLIERS) * math.exp(ratio) + _OUTLIERS)
                ratios[frame, part - first] += floored / groups
    return ratios


@kernel
def _log_density(row: Floats, edges: Ints, terms: Any, part: int, group: int) -> float:
    """Up to a constant that depends only on which values are missing."""
    log_weights, means, precisions, log_precisions = terms
    top, rest = -1e300, 0.0
    for component in range(means.shape[1]):
        value = log_weights[part, component, group]
        for column in range(edges[group], edges[group + 1]):
            gap = row[column] - means[part, component, column]
            if not math.isnan(gap):
                misfit = gap * gap * precisions[part, component, column]
                value += 0.5 * (log_precisions[part, component, column] - misfit)
        if value > top:
            top, rest = value, rest * math.exp(top - value) + 1
        else:
            rest += math.exp(value - top)
    return top + math.log(rest)
