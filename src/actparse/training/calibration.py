"""Learning likelihood ratios from held-out probabilities, with look-alike classes pooled.

Two steps that begin with a reach into the same bin cannot be told apart by that reach, but a
classifier still prefers one of them, by chance. So each class is pooled with those whose held-out
probabilities look like its own, and held-out rows say how far to believe the classifier about the
pool and about the class within it. The order of the steps decides the rest.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from actparse.arrays import Floats, Ints
from actparse.detectors.windows.calibration import Calibration
from actparse.training.settings import CalibrationSettings

_LEAST_PROBABILITY = 1e-6


def learn_calibration(
    held_out: Floats, targets: Ints, heads: Sequence[slice], settings: CalibrationSettings
) -> Calibration:
    """`held_out` are probabilities for the rows of training, whose `targets` are (heads, rows)."""
    matrices, shares, powers = [], [], []
    for head, known in zip(heads, targets, strict=True):
        count = head.stop - head.start
        share = np.bincount(known[known >= 0], minlength=count) / max((known >= 0).sum(), 1)
        # "Nothing starts" is the last class of the second head, and resembles no start.
        pooled = count - (head is heads[1])
        rows = np.flatnonzero((known >= 0) & (known < pooled))
        given = held_out[rows, head.start : head.start + pooled]
        together = np.eye(count)
        together[:pooled, :pooled] = _likeness(given, known[rows], settings)
        matrices.append((together / np.maximum(share @ together, 1e-9)).astype(np.float32))
        shares.append(share)
        some = slice(None, None, 1 + len(rows) // settings.most_rows)
        pooling = matrices[-1][:pooled, :pooled]
        powers.append(_powers(given[some], known[rows][some], pooling, share[:pooled], settings))
    return Calibration(
        matrices[0],
        matrices[1],
        settings.floor,
        np.concatenate(shares, dtype=np.float32),
        np.array(powers, np.float32),
    )


def _likeness(given: Floats, classes: Ints, settings: CalibrationSettings) -> Floats:
    """(classes, classes): 1 for two that are mistaken for the same ones, and 0 for unlike ones.

    It is graded, since with few examples any sharp border parts some classes that look the same.
    """
    count = given.shape[1]
    members = csr_array(
        (np.ones(len(classes)), (classes, np.arange(len(classes)))), (count, len(classes))
    )
    confusion = _shares(members @ given) * members.sum(axis=1)[:, None]
    confusion = _shares(confusion + confusion.T)
    # Confusions at one remove depend less on which example happened to be nearest.
    roots = np.sqrt(confusion @ confusion)
    distances = (1 - roots @ roots.T).clip(0) * ~np.eye(count, dtype=bool)
    return np.exp(-np.square(distances / settings.likeness_width))


def _powers(
    given: Floats, classes: Ints, pooling: Floats, shares: Floats, settings: CalibrationSettings
) -> Floats:
    """The powers between and within pools under which the true `classes` are most probable."""
    seen = shares > 0
    if not len(classes):
        return np.ones(2)
    given = _shares(given) + _LEAST_PROBABILITY
    prior, between = np.log(shares[seen]), np.log((given @ pooling)[:, seen])
    features = np.stack([between, np.log(given[:, seen]) - prior - between])
    truth = np.arange(len(classes)), (np.cumsum(seen) - 1)[classes]

    def loss(powers: Floats) -> tuple[float, Floats]:
        logs = log_softmax(prior + np.tensordot(powers, features, 1), axis=1)
        errors = np.exp(logs)
        errors[truth] -= 1
        return -logs[truth].mean(), np.tensordot(features, errors, 2) / len(classes)

    bounds = (settings.least_power, settings.most_power), (0, settings.most_power)
    found = minimize(loss, [1, 0.5], jac=True, bounds=bounds, options={"ftol": 1e-6}).x
    return np.round(found, 2)


def _shares(rows: Floats) -> Floats:
    return rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-12)
