"""The two regressions on another model's predictions: which action, and whether it starts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.detectors.predictions.detector import Coefficients
from actparse.training.settings import PredictionSettings


class PredictionRows(NamedTuple):
    """Frames to learn from. `own` is (frames, actions, features)."""

    own: Floats
    shares: Floats
    change: Floats
    truth: Ints
    fold: Ints

    def only(self, rows: Bools) -> PredictionRows:
        columns: list[Any] = [column[rows] for column in self]
        return PredictionRows(*columns)


def fit_frames(
    sample: PredictionRows, has_class: Bools, steps: float, settings: PredictionSettings
) -> Coefficients:
    """A conditional logit, which scikit-learn lacks: actions share the slopes of own features.

    `steps` is how many independent observations the frames are worth.
    """
    count, actions, width = sample.own.shape
    rows, shares = np.arange(count), sample.shares
    inputs = (sample.own - sample.own.mean(axis=1, keepdims=True)).reshape(-1, width)
    inputs = inputs @ (whitening := _whitening(inputs))
    seen = np.bincount(sample.truth, minlength=actions)
    # An action that only the other model knows is taken at that model's word.
    frames = np.where((seen == 0) & has_class, count / actions, seen + 0.5)
    prior = np.log(frames / frames.sum()).astype(np.float32)

    def unpack(flat: Floats) -> tuple[Floats, Floats, Floats]:
        return flat[:width], flat[width:-actions].reshape(-1, actions), flat[-actions:] + prior

    def loss(flat: Floats) -> tuple[float, Floats]:
        own, confusion, bias = unpack(flat)
        logits = (inputs @ own).reshape(count, actions) + shares @ confusion + bias
        logits -= logits.max(axis=1, keepdims=True)
        errors = np.exp(logits)
        totals = errors.sum(axis=1, keepdims=True)
        errors /= totals
        errors[rows, sample.truth] -= 1
        slopes = [errors.ravel() @ inputs, (shares.T @ errors).ravel(), errors.sum(axis=0)]
        value = np.log(totals).mean() - logits[rows, sample.truth].mean()
        return float(value), np.concatenate(slopes) / count

    size = width + (shares.shape[1] + 1) * actions
    best = _minimise(loss, size, settings.shrinkage / steps, settings.iterations)
    own, confusion, bias = unpack(best)
    taken_out = settings.prior_share * prior - (1 - settings.prior_share) * np.float32(
        np.log(actions)
    )
    return Coefficients(whitening @ own, confusion, bias, taken_out, own[:0])


def fit_starts(
    starts: PredictionRows,
    frames: PredictionRows,
    rng: np.random.Generator,
    settings: PredictionSettings,
) -> Floats:
    """Log odds of an action starting at a frame, against any action at any frame."""
    from sklearn.linear_model import LogisticRegression

    count, actions, width = frames.own.shape
    if not len(starts.truth):
        return np.zeros(width + frames.change.shape[1] + 1, np.float32)
    real = np.hstack([starts.own[np.arange(len(starts.truth)), starts.truth], starts.change])
    rows = rng.integers(
        count, size=max(settings.others_per_start * len(real), settings.least_others)
    )
    other = np.hstack(
        [frames.own[rows, rng.integers(actions, size=len(rows))], frames.change[rows]]
    )
    inputs = np.vstack([real, other])
    centre, whitening = inputs.mean(axis=0), _whitening(inputs)
    regression = LogisticRegression(C=1 / settings.shrinkage, solver="newton-cholesky")
    regression.fit((inputs - centre) @ whitening.astype(float), np.arange(len(inputs)) < len(real))
    slopes = whitening @ regression.coef_[0]
    intercept = regression.intercept_[0] - np.log(len(real) / len(other)) - centre @ slopes
    return np.append(slopes, intercept).astype(np.float32)


def _whitening(inputs: Floats) -> Floats:
    """Features at neighbouring scales are nearly equal, which would stall the optimiser."""
    variances, axes = np.linalg.eigh(np.cov(inputs[:: len(inputs) // 20_000 + 1].T))
    return (axes / np.sqrt(np.abs(variances) + 0.01)).astype(np.float32)


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]], size: int, shrinkage: float, iterations: int
) -> Floats:
    from scipy.optimize import minimize

    def shrunk(flat: Floats) -> tuple[float, Floats]:
        value, slopes = loss(flat.astype(np.float32))
        return value + shrinkage * float(flat @ flat) / 2, slopes + shrinkage * flat

    options = {"maxiter": iterations}
    found = minimize(shrunk, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    return found.x.astype(np.float32)
