"""Training the detectors of ordinary signals, and scoring their training frames as if new."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.data.segments import BACKGROUND
from actparse.data.step_scores import StepScores
from actparse.detectors.base import WeightedDetector
from actparse.detectors.classifiers.ensemble import Classifier, Ensemble
from actparse.detectors.weights import ScoreWeights
from actparse.detectors.windows.calibration import log_ratios
from actparse.detectors.windows.offline import WindowDetector
from actparse.detectors.windows.online import CausalWindowDetector
from actparse.features.pipeline import FeaturePipeline
from actparse.training.anomalies import learn_thresholds
from actparse.training.calibration import learn_calibration
from actparse.training.candidates import Candidate, Candidates
from actparse.training.classifiers.ensemble import train_ensembles
from actparse.training.training_set import TrainingSet
from actparse.training.windows import around, behind


def train_offline(data: TrainingSet) -> Candidates:
    """The detector for whole recordings."""
    weights = data.settings.tuning.offline
    return _train(data, around(data.unit), WindowDetector, weights, "Learning the detector")


def train_causal(data: TrainingSet) -> Candidates:
    """The detector that never looks ahead."""
    weights, stage = data.settings.tuning.live, "Learning the live detector"
    return _train(data, behind(data.unit), CausalWindowDetector, weights, stage)


def _train(
    data: TrainingSet,
    table: Ints,
    kind: Callable[..., WeightedDetector],
    weights: ScoreWeights,
    stage: str,
) -> Candidates:
    pipeline, codes = data.features(table)
    ensembles = train_ensembles(data, codes, stage)
    make = partial(kind, classifier=Ensemble.join(list(ensembles.values())))
    return calibrate(data, pipeline, codes, ensembles, make, weights)


def calibrate(
    data: TrainingSet,
    pipeline: FeaturePipeline,
    codes: Ints,
    classifiers: Mapping[int, Classifier],
    make: Callable[..., WeightedDetector],
    weights: ScoreWeights,
) -> Candidates:
    """Learn what follows the classifier from each fold's `classifiers`, and `make` detectors."""
    unit, heads, settings = data.unit, data.heads, data.settings.classifiers
    jobs = zip(data.values, data.folds, strict=True)
    held_out = parallel.apply(partial(_held_out, pipeline, classifiers), jobs, stage="Calibrating")
    make = partial(
        make,
        pipeline=pipeline,
        anomalies=learn_thresholds(data, pipeline, codes),
        background=data.actions.index(BACKGROUND),
        weights=weights._replace(frames=weights.frames / unit),
    )
    evidence = np.concatenate(held_out), data.strided_classes, data.row_targets, heads
    options = []
    for power in settings.pooling_powers:
        calibration = learn_calibration(*evidence, power, settings.floor)
        scores = [
            StepScores(
                rows[:, heads[0]].reshape(len(rows), len(data.actions), -1), rows[:, heads[1]]
            )
            for rows in map(partial(log_ratios, calibration), held_out)
        ]
        options.append(Candidate(make(calibration=calibration), scores))
    return Candidates(options, unit)


def _held_out(
    pipeline: FeaturePipeline, classifiers: Mapping[int, Classifier], job: Sequence[np.ndarray]
) -> Floats:
    """What each fold's classifier says of that fold's frames in a recording, once every unit."""
    (values, folds), parts = job, []
    for rows, codes in pipeline.blocks(values, pipeline.unit):
        mine = folds[:: pipeline.unit][rows]
        changes = np.flatnonzero(np.diff(mine)) + 1
        for fold, run in zip(mine[np.append(0, changes)], np.split(codes, changes), strict=True):
            parts.append(classifiers[fold].probabilities(run))
    return np.concatenate(parts)
