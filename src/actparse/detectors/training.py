"""Learning the default detectors, and scoring the training frames as if they were new."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.detectors.base import Learned, Weights
from actparse.detectors.calibration import learn_calibration, log_ratios
from actparse.detectors.ensemble import (
    Ensemble,
    blend,
    join_ensembles,
    learn_trust,
    opinions,
    train_ensembles,
)
from actparse.detectors.lesson import PHASES, Lesson
from actparse.detectors.live import LiveWindowDetector
from actparse.detectors.oddities import learn_oddities
from actparse.detectors.offline import WindowDetector, feature_blocks
from actparse.detectors.perception import Perception
from actparse.detectors.signals import Signals
from actparse.detectors.windows import Windows, around, behind
from actparse.segments import BACKGROUND
from actparse.step_scores import StepScores

# Takes features, and gives an array whose last two axes are (rows, classes).
Judge = Callable[[Ints], Floats]


class Calibrated(NamedTuple):
    """What was learned, and each recording's unweighted held-out scores, once every unit."""

    perception: Perception
    held_out: list[StepScores]


def learn_offline(lesson: Lesson) -> Learned:
    """The detector for whole recordings."""
    ensemble, calibrated = _learn(lesson, around(lesson.unit), "Learning the detector")
    detector = WindowDetector(calibrated.perception, ensemble)
    return Learned(detector, calibrated.held_out, offline_weights(lesson.unit), lesson.unit)


def offline_weights(unit: int) -> Weights:
    """Where tuning starts. Overlapping windows repeat their evidence, so a frame counts little."""
    return Weights(frames=0.08 / unit, starts=2.0, background=0.5)


def learn_live(lesson: Lesson) -> Learned:
    """The detector that never looks ahead."""
    ensemble, calibrated = _learn(lesson, behind(lesson.unit), "Learning the live detector")
    detector = LiveWindowDetector(calibrated.perception, ensemble, lesson.values[0].shape[1])
    weights = Weights(frames=0.16 / lesson.unit, starts=1.0)
    return Learned(detector, calibrated.held_out, weights, lesson.unit)


def _learn(lesson: Lesson, table: Ints, stage: str) -> tuple[Ensemble, Calibrated]:
    windows, codes = lesson.features(table)
    ensembles = train_ensembles(lesson, codes, stage)
    both = judge_held_out(lesson, windows, {k: partial(opinions, e) for k, e in ensembles.items()})
    trust = learn_trust(both, lesson.strided_classes, lesson.heads)
    ensemble = join_ensembles(list(ensembles.values()), trust)
    return ensemble, calibrate(lesson, windows, codes, blend(both, ensemble.split, trust))


def judge_held_out(lesson: Lesson, windows: Windows, judges: Mapping[int, Judge]) -> Floats:
    """What each fold's judge says of that fold's frames, once every unit, over all recordings."""
    judge = partial(_judge_recording, lesson.signals, windows, lesson.unit, judges)
    jobs = zip(lesson.values, lesson.folds, strict=True)
    return np.concatenate(parallel.apply(judge, jobs, stage="Calibrating"), axis=-2)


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
    return np.concatenate(parts, axis=-2)


def calibrate(lesson: Lesson, windows: Windows, codes: Ints, held_out: Floats) -> Calibrated:
    """Learn what follows a classifier from its `held_out` probabilities."""
    signals, unit, split = lesson.signals, lesson.unit, lesson.heads[1].start
    calibration = learn_calibration(held_out, lesson.strided_classes, lesson.wanted, lesson.heads)
    oddities = learn_oddities(signals, windows, lesson.values, codes, lesson.row_folds, unit)
    background = lesson.actions.index(BACKGROUND)
    ends = np.cumsum([-(-len(values) // unit) for values in lesson.values])
    scores = [
        StepScores(rows[:, :split].reshape(len(rows), -1, PHASES), rows[:, split:])
        for rows in np.split(log_ratios(calibration, held_out), ends[:-1])
    ]
    return Calibrated(Perception(signals, windows, calibration, oddities, unit, background), scores)
