"""Learning how far, and in what ways, another model's output is wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from actparse import progress
from actparse.arrays import Floats, Ints
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.detectors.predictions.detector import (
    CausalPredictionDetector,
    Coefficients,
    PredictionDetector,
)
from actparse.detectors.predictions.names import classes_by_name
from actparse.detectors.weights import ScoreWeights
from actparse.features.predictions import (
    MEAN_OF_LOG,
    PAST_FEATURES,
    SCALES,
    PredictionFeatures,
    RunningMeans,
    as_logits,
    log_shares,
)
from actparse.training.prediction_classes import match_classes, sample_frames
from actparse.training.prediction_regressions import PredictionRows, fit_frames, fit_starts
from actparse.training.settings import PredictionSettings
from actparse.training.targets import frame_actions
from actparse.training.trained import TrainedDetector
from actparse.training.training_set import TrainingSet

_STAGE = "Learning the other model's errors"


def train_prediction_detectors(data: TrainingSet) -> tuple[TrainedDetector, TrainedDetector]:
    """The detector for whole recordings, and the causal one."""
    trainer = _PredictionTrainer(data)
    return trainer.train(causal=False), trainer.train(causal=True)


def trusting_detector(
    classes: Ints, channels: int, background: int, usual: float
) -> CausalPredictionDetector:
    """One that takes the other model at its word, having no labels to learn from."""
    settings, own, none = PredictionSettings(), np.zeros(PAST_FEATURES), np.zeros(len(classes))
    own[MEAN_OF_LOG * len(SCALES)] = settings.trusted_slope
    confusion, prior = np.zeros((channels + 1, len(none))), none - np.log(len(classes))
    return CausalPredictionDetector(
        means=RunningMeans(settings.trusted_sharpness, usual),
        classes=classes,
        background=background,
        coefficients=Coefficients(own, confusion, none, prior, own[:0]),
        weights=ScoreWeights(settings.trusted_factor * settings.observations_per_step / usual),
    )


class _PredictionTrainer:
    def __init__(self, data: TrainingSet) -> None:
        recordings, actions, self.settings = (
            data.recordings,
            data.actions,
            data.settings.predictions,
        )
        self.recordings, self.background = recordings, actions.index(BACKGROUND)
        self.labels, self.folds, self.fold_numbers = data.labels, data.folds, data.fold_numbers
        self.search = data.settings.tuning.prediction_search
        self.truths = [frame_actions(each, actions) for each in self.labels]
        steps = [step for each in self.labels for step in each if step.label != UNKNOWN]
        self.steps_per_frame = len(steps) / sum(step.end - step.start for step in steps)
        usual = np.median([end - start for label, start, end in steps if label != BACKGROUND])
        values, truth = sample_frames(recordings, actions)
        logits, named = as_logits(values), classes_by_name(recordings[0].channels, actions)
        self.classes = match_classes(named, logits, truth)
        self.means = RunningMeans(_sharpness(logits, self.classes[truth]), float(usual))
        self.spacing = max(sum(map(len, recordings)) * len(actions) / self.settings.cells, 1.0)

    def train(self, *, causal: bool) -> TrainedDetector:
        rng = np.random.default_rng(0)
        spread = [np.arange(0, len(each), self.spacing).astype(int) for each in self.truths]
        frames = self._sample(spread, causal)
        starts = None if causal else self._sample(self._known_starts(), causal)
        detectors: dict[int, PredictionDetector] = {}
        folds = [*self.fold_numbers, -1]
        for fold in folds:
            progress.report(_STAGE, len(detectors), len(folds))
            detectors[fold] = self._detector(frames, starts, fold, rng)
        progress.report(_STAGE, len(folds), len(folds))
        return TrainedDetector(detectors.pop(-1), detectors, self.search)

    def _detector(
        self,
        frames: PredictionRows,
        starts: PredictionRows | None,
        fold: int,
        rng: np.random.Generator,
    ) -> PredictionDetector:
        """One that has not seen the labels of `fold`."""
        if (frames.fold != fold).any():
            frames = frames.only(frames.fold != fold)
        # Frames of one step err together, so the steps, not the frames, outweigh the shrinkage.
        steps = len(frames.truth) * self.spacing * self.steps_per_frame
        coefficients = fit_frames(frames, self.classes >= 0, steps, self.settings)
        if starts is not None:
            odds = fit_starts(starts.only(starts.fold != fold), frames, rng, self.settings)
            coefficients = coefficients._replace(start=odds)
        weight = self.settings.observations_per_step / self.means.usual
        return (CausalPredictionDetector if starts is None else PredictionDetector)(
            means=self.means,
            classes=self.classes,
            background=self.background,
            coefficients=coefficients,
            weights=ScoreWeights(weight * (self.settings.live_factor if starts is None else 1)),
        )

    def _known_starts(self) -> list[Ints]:
        """Each recording's frames at which a step starts, thinned if there are very many."""
        every = max(sum(map(len, self.labels)) * len(self.classes) // self.settings.cells, 1)
        return [
            np.array(
                [step.start for before, step in pairwise(each) if before.label != UNKNOWN], int
            )[::every]
            for each in self.labels
        ]

    def _sample(self, chosen: Sequence[Ints], causal: bool) -> PredictionRows:
        parts = []
        for number, frames in enumerate(chosen):
            for at, found in self._features(self.recordings[number].values, frames, causal):
                change = found.shares[:, :0] if found.change is None else found.change
                truth, fold = self.truths[number][at], self.folds[number][at]
                part = PredictionRows(found.own[:, self.classes], found.shares, change, truth, fold)
                parts.append(part.only(found.seen & (truth >= 0)))
        return PredictionRows(*map(np.concatenate, zip(*parts, strict=True)))

    def _features(
        self, values: Floats, frames: Ints, causal: bool
    ) -> Iterator[tuple[Ints, PredictionFeatures]]:
        """Some of the rising `frames` at a time, with their features."""
        for begin, block in self.means.blocks(values, causal=causal):
            at = frames[slice(*frames.searchsorted([begin, begin + len(block.seen)]))]
            parts: list[Any] = [None if part is None else part[at - begin] for part in block]
            yield at, PredictionFeatures(*parts)


def _sharpness(logits: Floats, classes: Ints) -> float:
    """The factor on the logits under which the true classes are most probable."""
    gaps = -logits[(logits < 0) & (logits > -1e20)]
    factors = np.geomspace(0.1, 12, 15) / (np.median(gaps) if len(gaps) else 1.0)
    rows = np.arange(len(classes))
    return float(max(factors, key=lambda factor: log_shares(logits, factor)[rows, classes].sum()))
