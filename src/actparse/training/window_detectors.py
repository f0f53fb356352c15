"""Learning the default detectors, and scoring the training frames as if they were new."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.data.segments import BACKGROUND
from actparse.data.step_scores import StepScores
from actparse.detectors.base import Learned, Weights
from actparse.detectors.calibration import SHARPNESSES, learn_calibration, log_ratios
from actparse.detectors.ensemble import Ensemble, classify, join_ensembles, train_ensembles
from actparse.detectors.live import LiveWindowDetector
from actparse.detectors.oddities import learn_oddities
from actparse.detectors.offline import WindowDetector, feature_blocks
from actparse.detectors.perception import Perception
from actparse.features.signals import Signals
from actparse.features.windows import Windows, around, behind
from actparse.training.training_set import PHASES, Lesson

# Takes features, and gives both heads' probabilities.
Judge = Callable[[Ints], Floats]

# Where tuning starts, for a frame in every unit. Windows overlap, so each counts for little.
OFFLINE_WEIGHTS = Weights(frames=0.04, starts=1.0, background=0.25)
_LIVE_WEIGHTS = Weights(frames=0.12, starts=1 / 1.5, background=0.25)


def learn_offline(lesson: Lesson) -> Learned:
    """The detector for whole recordings."""
    windows, codes = lesson.features(around(lesson.unit))
    ensemble, held_out = _learn(lesson, windows, codes, "Learning the detector")
    make = partial(WindowDetector, classifier=ensemble)
    return calibrate(lesson, windows, codes, held_out, make, OFFLINE_WEIGHTS)


def learn_live(lesson: Lesson) -> Learned:
    """The detector that never looks ahead."""
    windows, codes = lesson.features(behind(lesson.unit))
    ensemble, held_out = _learn(lesson, windows, codes, "Learning the live detector")
    make = partial(LiveWindowDetector, ensemble=ensemble)
    return calibrate(lesson, windows, codes, held_out, make, _LIVE_WEIGHTS)


def _learn(lesson: Lesson, windows: Windows, codes: Ints, stage: str) -> tuple[Ensemble, Floats]:
    ensembles = train_ensembles(lesson, codes, stage)
    judges = {fold: partial(classify, ensemble) for fold, ensemble in ensembles.items()}
    return join_ensembles(list(ensembles.values())), judge_held_out(lesson, windows, judges)


def judge_held_out(lesson: Lesson, windows: Windows, judges: Mapping[int, Judge]) -> Floats:
    """What each fold's judge says of that fold's frames, once every unit, over all recordings."""
    judge = partial(_judge_recording, lesson.signals, windows, lesson.unit, judges)
    jobs = zip(lesson.values, lesson.folds, strict=True)
    return np.concatenate(parallel.apply(judge, jobs, stage="Calibrating"))


def _judge_recording(
    signals: Signals,
    windows: Windows,
    unit: int,
    judges: Mapping[int, Judge],
    job: Sequence[np.ndarray],
) -> Floats:
    values, folds = job
    parts = []
    for rows, codes in feature_blocks(signals, windows, values, unit):
        mine = folds[::unit][rows]
        changes = np.flatnonzero(np.diff(mine)) + 1
        for fold, run in zip(mine[np.append(0, changes)], np.split(codes, changes), strict=True):
            parts.append(judges[fold](run))
    return np.concatenate(parts)


def calibrate(
    lesson: Lesson,
    windows: Windows,
    codes: Ints,
    held_out: Floats,
    make: Callable[[Perception], Any],
    weights: Weights,
) -> Learned:
    """Learn what follows a classifier from its `held_out` probabilities, and `make` a detector."""
    signals, unit, heads = lesson.signals, lesson.unit, lesson.heads
    oddities = learn_oddities(signals, windows, lesson.values, codes, lesson.row_folds, unit)
    background, classes = lesson.actions.index(BACKGROUND), lesson.strided_classes
    ends = np.cumsum([-(-len(values) // unit) for values in lesson.values])
    channels = lesson.values[0].shape[1]
    weights, rivals = replace(weights, frames=weights.frames / unit), []
    for sharpness in SHARPNESSES:
        calibration = learn_calibration(held_out, classes, lesson.wanted, heads, sharpness)
        scores = [
            StepScores(rows[:, heads[0]].reshape(len(rows), -1, PHASES), rows[:, heads[1]])
            for rows in np.split(log_ratios(calibration, held_out), ends[:-1])
        ]
        detector = make(
            Perception(signals, windows, calibration, oddities, unit, background, channels)
        )
        rivals.append(Learned(detector, scores, weights, unit))
    return rivals[0]._replace(rivals=rivals[1:])
