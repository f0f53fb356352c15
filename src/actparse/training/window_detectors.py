"""Training the detectors of ordinary signals, and scoring their training frames as if new."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from actparse.arrays import Ints
from actparse.data.segments import BACKGROUND
from actparse.detectors.base import WeightedDetector
from actparse.detectors.classifiers.ensemble import Classifier, Ensemble
from actparse.detectors.weights import ScoreWeights
from actparse.detectors.windows.offline import WindowDetector
from actparse.detectors.windows.online import CausalWindowDetector
from actparse.features.pipeline import FeaturePipeline
from actparse.training.anomalies import learn_thresholds
from actparse.training.calibration import learn_calibration
from actparse.training.classifiers.ensemble import train_ensembles
from actparse.training.settings import Search
from actparse.training.trained import TrainedDetector
from actparse.training.training_set import TrainingSet
from actparse.training.windows import around, behind

DetectorKind = Callable[..., WeightedDetector]


def train_offline(data: TrainingSet) -> TrainedDetector:
    """The detector for whole recordings."""
    tuning = data.settings.tuning
    weights, search = tuning.offline, tuning.offline_search
    if data.has_few_examples and data.holds_out_recordings:
        weights, search = tuning.few, tuning.few_search
    elif data.has_few_examples:
        weights = tuning.single if len(data.recordings) == 1 else tuning.untested
        search = Search(guess=(0, 0))
    return _train(data, around(data.unit), WindowDetector, weights, search, "Learning the detector")


def train_causal(data: TrainingSet) -> TrainedDetector:
    """The detector that never looks ahead."""
    tuning, stage = data.settings.tuning, "Learning the live detector"
    weights, search = tuning.live, tuning.live_search
    return _train(data, behind(data.unit), CausalWindowDetector, weights, search, stage)


def _train(
    data: TrainingSet,
    table: Ints,
    kind: DetectorKind,
    weights: ScoreWeights,
    search: Search,
    stage: str,
) -> TrainedDetector:
    codes = data.features(pipeline := data.pipeline(table))
    ensembles = train_ensembles(data, codes, stage)
    make = detector_factory(data, kind, pipeline, codes, weights)
    whole = Ensemble.join(list(ensembles.values()))
    return TrainedDetector(
        *calibrate(data, data.rows.targets, codes, whole, ensembles, make), search
    )


def detector_factory(
    data: TrainingSet,
    kind: DetectorKind,
    pipeline: FeaturePipeline,
    codes: Ints,
    weights: ScoreWeights,
) -> DetectorKind:
    """What makes a detector from a classifier and its calibration. `weights` are for a unit."""
    return partial(
        kind,
        pipeline=pipeline,
        anomalies=learn_thresholds(data, pipeline, codes),
        background=data.actions.index(BACKGROUND),
        weights=weights._replace(frames=weights.frames / data.unit),
    )


def calibrate(
    data: TrainingSet,
    targets: Ints,
    codes: Ints,
    whole: Classifier,
    by_fold: Mapping[int, Classifier],
    make: DetectorKind,
) -> tuple[WeightedDetector, dict[int, WeightedDetector]]:
    """Calibrate classifiers that learned `targets`, by what each says of the rows it never saw."""
    settings, folds = data.settings.calibration, data.rows.folds
    if data.has_few_examples:
        settings = replace(settings, likeness_width=settings.few_likeness_width)
    held_out = np.empty((len(codes), data.heads[1].stop), np.float32)
    for fold, classifier in by_fold.items():
        if (own := folds == fold).any():
            held_out[own] = classifier.probabilities(codes[own])

    def detector(classifier: Classifier, fold: int = -1) -> WeightedDetector:
        known = np.where(folds != fold, targets, -1)
        calibration = learn_calibration(held_out, known, data.heads, settings)
        return make(classifier=classifier, calibration=calibration)

    partly = {fold: detector(classifier, fold) for fold, classifier in by_fold.items()}
    return detector(whole), partly
