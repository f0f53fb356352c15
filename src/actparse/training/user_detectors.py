"""Fitting a user's own classifier or detector, with copies that leave out each fold."""

from __future__ import annotations

import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from actparse import parallel
from actparse.arrays import Bools, Ints
from actparse.detectors.adapters import (
    CausalUserDetector,
    SklearnClassifier,
    SklearnWindowDetector,
    UserDetector,
)
from actparse.detectors.classifiers.network import as_inputs
from actparse.detectors.protocol import CausalDetector
from actparse.detectors.weights import ScoreWeights
from actparse.errors import DataError, UsageError
from actparse.training.trained import TrainedDetector
from actparse.training.training_set import TrainingSet
from actparse.training.window_detectors import calibrate, detector_factory
from actparse.training.windows import around


def fit_classifier(data: TrainingSet, estimator: Any) -> TrainedDetector:
    """Fit copies of `estimator` without each fold, and `estimator` itself on everything."""
    codes = data.features(pipeline := data.pipeline(around(data.unit)))
    (phases, starts), actions, folds = data.rows.classes, len(data.actions), data.fold_numbers
    starting = (starts >= 0) & (starts < actions)
    classes = np.where(starting, data.heads[1].start + starts, phases)
    row_sets = [(classes >= 0) & (data.rows.folds != fold) for fold in [*folds, -1]]
    name = type(estimator).__name__
    unfitted = SklearnClassifier(name, actions, data.settings.sampling.phases, estimator=estimator)
    fit = partial(_fit_copy, unfitted, codes, classes)
    *partly, final = parallel.apply(fit, row_sets, stage="Learning the detector")
    # The user's object ends up fitted, as scikit-learn's do, and the model keeps its own copy.
    vars(estimator).update(vars(copy.deepcopy(final.estimator)))
    final = replace(final, signature=final.answers(pipeline.width))
    weights = data.settings.tuning.offline
    make = detector_factory(data, SklearnWindowDetector, pipeline, codes, weights)
    targets = np.stack([phases, np.where(starting, starts, actions)])
    detectors = calibrate(data, targets, codes, final, dict(zip(folds, partly, strict=True)), make)
    return TrainedDetector(*detectors, data.settings.tuning.user_search)


def _fit_copy(
    unfitted: SklearnClassifier, codes: Ints, classes: Ints, rows: Bools
) -> SklearnClassifier:
    from sklearn.base import clone

    fitted = clone(unfitted.estimator, safe=False)
    settings = fitted.get_params() if hasattr(fitted, "get_params") else {}
    unseeded = {k: 0 for k, v in settings.items() if k.endswith("random_state") and v is None}
    if unseeded:
        fitted.set_params(**unseeded)
    try:
        fitted.fit(as_inputs(codes[rows]), classes[rows])
    except ValueError as error:
        raise DataError(f"{unfitted.name} cannot learn these labels: {error}") from error
    if not hasattr(fitted, "classes_"):
        raise UsageError(f"{unfitted.name} is not a classifier: it has no `classes_`.")
    return replace(unfitted, estimator=fitted)


def fit_detector(data: TrainingSet, given: Any) -> TrainedDetector:
    """If `given` has `fit(recordings, actions)`, fit copies without each fold, then itself."""
    phases = data.settings.sampling.phases
    wrap = partial(
        CausalUserDetector if isinstance(given, CausalDetector) else UserDetector,
        name=type(given).__name__,
        actions=len(data.actions),
        phases=phases,
        weights=ScoreWeights(frames=1 / data.unit),
    )
    detectors = dict.fromkeys(data.fold_numbers, wrap(detector=given))
    if hasattr(given, "fit"):
        for fold in detectors:
            detectors[fold] = wrap(detector=copy.deepcopy(given))
            detectors[fold].detector.fit(data.without(fold), data.actions)
        given.fit(data.recordings, data.actions)
        given = copy.deepcopy(given)
    return TrainedDetector(wrap(detector=given), detectors, data.settings.tuning.user_search)
