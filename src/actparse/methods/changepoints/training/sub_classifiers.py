"""Fitting sub-classifiers to the examples of each action, and calibrating their threshold."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Floats, Int64s, Ints
from actparse.errors import UsageError
from actparse.methods.changepoints.pooling import pool
from actparse.methods.changepoints.sub_classifiers import SklearnSubClassifiers, SubClassifiers
from actparse.methods.changepoints.training.raptor import fit_raptor
from actparse.methods.totals import running_totals

# The paper's threshold of -5 is on RAPTOR's own scale. Ours refuses this share of true steps.
_REFUSED_SHARE = 0.02


class ExampleFeatures(NamedTuple):
    """The (frames, features) of one example of an action."""

    action: int
    rows: Floats


def fit_sub_classifiers(
    examples: Sequence[ExampleFeatures], offsets: Ints, edges: Int64s, estimator: Any
) -> SubClassifiers:
    """Fit `estimator` itself, to which missing values are 0, or else the RAPTOR-style mixtures."""
    rows, bins = np.concatenate([example.rows for example in examples]), np.diff(offsets)
    classes = np.concatenate(
        [offsets[a] + np.arange(len(own)) * bins[a] // len(own) for a, own in examples]
    )
    if estimator is None:
        return fit_raptor(rows, classes, offsets, edges)
    if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
        raise UsageError(
            "This method's detector must have fit(X, y) and predict_proba(X), as "
            f"scikit-learn's classifiers do, and a {type(estimator).__name__} does not."
        )
    estimator.fit(np.nan_to_num(rows), classes)
    counts = np.bincount(classes, minlength=offsets[-1]) + 1
    return SklearnSubClassifiers(estimator, counts / counts.sum())


def calibrate_threshold(
    examples: Sequence[ExampleFeatures], offsets: Ints, edges: Int64s, estimator: Any
) -> float:
    """The likelihood that nearly all held-out steps pass, at each bin of their course.

    `examples` are sorted by action. The last third of each action's are held out, since
    neighbouring recordings are often of one person.
    """
    actions = np.array([example.action for example in examples])
    rank = np.arange(len(actions)) - np.searchsorted(actions, actions)
    count = np.bincount(actions)[actions]
    held_out = rank >= count - (count + 1) // 3
    train, test = list(compress(examples, ~held_out)), list(compress(examples, held_out))
    classifiers = fit_sub_classifiers(train, offsets, edges, copy.deepcopy(estimator))
    likelihoods = [
        _partial_likelihoods(classifiers.likelihoods(rows, *offsets[action : action + 2]))
        for action, rows in test or train
    ]
    return float(np.quantile(np.concatenate(likelihoods), _REFUSED_SHARE))


def _partial_likelihoods(likelihoods: Floats) -> Floats:
    """(bins,) from (frames, bins): a step's mean pooled likelihood up to the end of each bin."""
    frames, bins = likelihoods.shape
    edges = np.arange(bins + 1) * frames // bins
    by_bin = np.diff(running_totals(likelihoods)[edges], axis=0)
    return pool(by_bin).diagonal().cumsum() / np.maximum(edges[1:], 1)
