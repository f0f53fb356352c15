"""Fitting a user's own classifier or detector, with copies that leave out each fold."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from actparse import parallel
from actparse.arrays import Bools, Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import Segment
from actparse.data.step_scores import StepScores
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
from actparse.training.candidates import Candidate, Candidates
from actparse.training.training_set import TrainingSet
from actparse.training.window_detectors import calibrate
from actparse.training.windows import around


def fit_classifier(data: TrainingSet, estimator: Any) -> Candidates:
    """Fit copies of `estimator` without each fold, and `estimator` itself on everything."""
    pipeline, codes = data.features(around(data.unit))
    (phases, starts), actions, folds = data.row_classes, len(data.actions), data.fold_numbers
    starting = (starts >= 0) & (starts < actions)
    classes = np.where(starting, data.heads[1].start + starts, phases)
    row_sets = [(classes >= 0) & (data.row_folds != fold) for fold in [*folds, -1]]
    name = type(estimator).__name__
    unfitted = SklearnClassifier(name, actions, data.settings.sampling.phases, estimator=estimator)
    fit = partial(_fit_copy, unfitted, codes, classes)
    *partly, final = parallel.apply(fit, row_sets, stage="Learning the detector")
    # The user's object ends up fitted, as scikit-learn's do, and the model keeps its own copy.
    vars(estimator).update(vars(copy.deepcopy(final.estimator)))
    final = replace(final, signature=final.answers(pipeline.width))
    return calibrate(
        replace(data, row_targets=np.stack([phases, np.where(starting, starts, actions)])),
        pipeline,
        codes,
        dict(zip(folds, partly, strict=True)),
        partial(SklearnWindowDetector, classifier=final),
        data.settings.tuning.offline,
    )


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


def fit_detector(data: TrainingSet, recordings: Sequence[Recording], given: Any) -> Candidates:
    """If `given` has `fit(recordings, actions)`, fit copies without each fold, then itself."""
    wrap = partial(
        CausalUserDetector if isinstance(given, CausalDetector) else UserDetector,
        name=type(given).__name__,
        actions=len(data.actions),
        phases=data.settings.sampling.phases,
        weights=ScoreWeights(frames=1 / data.unit),
    )
    detectors = dict.fromkeys(data.fold_numbers, wrap(detector=given))
    if hasattr(given, "fit"):
        for fold in detectors:
            pairs = zip(recordings, data.folds, strict=True)
            parts = [part for each, folds in pairs for part in _parts(each, folds != fold)]
            detectors[fold] = wrap(detector=copy.deepcopy(given))
            detectors[fold].detector.fit(parts, data.actions)
        given.fit(recordings, data.actions)
        given = copy.deepcopy(given)
    held_out = [
        _held_out(detectors, values, folds[:: data.unit], data.unit)
        for values, folds in zip(data.values, data.folds, strict=True)
    ]
    return Candidates([Candidate(wrap(detector=given), held_out)], data.unit)


def _held_out(
    detectors: dict[int, UserDetector], values: Floats, folds: Ints, unit: int
) -> StepScores:
    """One row per `unit` frames, each from the detector that has not seen its fold."""
    kinds: dict[str, Any] = {}
    firsts = np.arange(0, len(values), unit)
    for fold in np.unique(folds):
        scores = detectors[fold].unweighted(values)
        pooled = {"frames": np.add.reduceat(scores.frames, firsts) / unit}
        for kind in ("starts", "ends"):
            if (table := getattr(scores, kind)) is not None:
                on_time = np.pad(table, ((0, scores.start_delay), (0, 0)))[scores.start_delay :]
                # A boundary's score may be a spike on a single frame.
                pooled[kind] = np.maximum.reduceat(on_time, firsts)
        for kind, rows in pooled.items():
            kinds.setdefault(kind, rows)[folds == fold] = rows[folds == fold]
    return StepScores(**kinds)


def _parts(recording: Recording, kept: Bools) -> Iterator[Recording]:
    """Each run of `kept` frames as a recording."""
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False)).tolist()
    for begin, end in zip(edges[::2], edges[1::2], strict=True):
        labels = [
            Segment(label, max(start, begin) - begin, min(stop, end) - begin)
            for label, start, stop in recording.labels or ()
            if start < end and stop > begin
        ]
        origin = recording.clock.seconds(begin)
        yield replace(recording, values=recording.values[begin:end], labels=labels, origin=origin)
