"""Sub-classifiers (III-C): each judges frames as one bin of one action."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from actparse.arrays import Float64s, Floats, Int64s, Ints
from actparse.caching import cached_property
from actparse.jit import kernel
from actparse.methods.channels import Scaling
from actparse.storage import require, require_shape

# The floor under a likelihood ratio, which keeps one stray group or frame from vetoing the rest.
_OUTLIER_SHARE = 0.02
_LARGEST_LOG_RATIO = 50.0  # keeps its exponential finite


class SubClassifiers(Protocol):
    """The sub-classifiers of all actions, numbered action by action and in order of time."""

    def likelihoods(self, features: Floats, first: int, last: int) -> Floats:
        """(frames, last - first): the log ratios of those numbers against an average frame."""


@dataclass(frozen=True, eq=False)
class RaptorSubClassifiers:
    """In the style of Hayes and Shah's RAPTOR: a Gaussian mixture per sub-classifier and group.

    The mixtures are diagonal, so that a missing value simply drops out, and a kernel evaluates them
    for each live frame. `Mixture` does neither. The last one is that of all frames.
    """

    scaling: Scaling
    edges: Int64s  # group `g` has the features `edges[g]:edges[g + 1]`
    weights: Float64s  # (sub-classifiers + 1, components, groups)
    means: Float64s  # (sub-classifiers + 1, components, features)
    precisions: Float64s  # as `means`

    def check(self, count: int, edges: Ints) -> None:
        """Refuse stored arrays of other sizes, which the kernel would read past."""
        require(np.array_equal(self.edges, edges), "groups of features")
        self.scaling.check(edges[-1])
        require_shape(self.weights, (count + 1, None, len(edges) - 1), "sub-classifiers")
        for array in (self.means, self.precisions):
            require(array.shape == (*self.weights.shape[:2], edges[-1]), "sub-classifiers")

    def likelihoods(self, features: Floats, first: int, last: int) -> Floats:
        """(frames, last - first): the mean log ratio of the groups."""
        return _log_ratios(self.scaling.apply(features), self.edges, self._terms, first, last)

    @cached_property
    def _terms(self) -> tuple[Floats, ...]:
        return np.log(self.weights), self.means, self.precisions, np.log(self.precisions)


@dataclass(frozen=True, eq=False)
class SklearnSubClassifiers:
    """A user's fitted classifier, with scikit-learn's `predict_proba` and `classes_`.

    Its classes are the sub-classifiers, and `priors` are their shares of the training frames.
    """

    estimator: Any
    priors: Floats

    def likelihoods(self, features: Floats, first: int, last: int) -> Floats:
        """(frames, last - first): posterior over prior, which is the ratio of likelihoods."""
        chances = np.zeros((len(features), len(self.priors)))
        chances[:, self.estimator.classes_] = self.estimator.predict_proba(np.nan_to_num(features))
        ratios = (chances / self.priors)[:, first:last]
        return np.log((1 - _OUTLIER_SHARE) * ratios + _OUTLIER_SHARE)


@kernel
def _log_ratios(features: Floats, edges: Ints, terms: Any, first: int, last: int) -> Floats:
    average, groups = len(terms[0]) - 1, len(edges) - 1
    ratios = np.zeros((len(features), last - first))
    for frame in range(len(features)):
        row = features[frame]
        for group in range(groups):
            usual = _log_density(row, edges, terms, average, group)
            for mixture in range(first, min(last, average)):
                own = _log_density(row, edges, terms, mixture, group)
                ratio = min(own - usual, _LARGEST_LOG_RATIO)
                floored = math.log((1 - _OUTLIER_SHARE) * math.exp(ratio) + _OUTLIER_SHARE)
                ratios[frame, mixture - first] += floored / groups
    return ratios


@kernel
def _log_density(row: Floats, edges: Ints, terms: Any, mixture: int, group: int) -> float:
    """Up to a constant that depends only on which values are missing."""
    log_weights, means, precisions, log_precisions = terms
    top, rest = -1e300, 0.0
    for component in range(means.shape[1]):
        value = log_weights[mixture, component, group]
        for column in range(edges[group], edges[group + 1]):
            gap = row[column] - means[mixture, component, column]
            if not math.isnan(gap):
                misfit = gap * gap * precisions[mixture, component, column]
                value += 0.5 * (log_precisions[mixture, component, column] - misfit)
        if value > top:
            top, rest = value, rest * math.exp(top - value) + 1
        else:
            rest += math.exp(value - top)
    return top + math.log(rest)
