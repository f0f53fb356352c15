"""Learning how far, and in what ways, another model's output is wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from actparse import progress
from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.data.step_scores import StepScores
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
from actparse.training.candidates import Candidate, Candidates
from actparse.training.folds import assign_folds
from actparse.training.prediction_classes import match_classes, sample_frames
from actparse.training.prediction_regressions import PredictionRows, fit_frames, fit_starts
from actparse.training.settings import PredictionSettings, Settings
from actparse.training.targets import frame_actions, time_unit

_STAGE = "Learning the other model's errors"


def train_prediction_detectors(
    recordings: Sequence[Recording], actions: Sequence[str], settings: Settings
) -> tuple[Candidates, Candidates]:
    """The detector for whole recordings, and the causal one."""
    trainer = _PredictionTrainer(recordings, actions, settings)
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
    def __init__(
        self, recordings: Sequence[Recording], actions: Sequence[str], settings: Settings
    ) -> None:
        self.settings = settings.predictions
        self.recordings, self.background = recordings, actions.index(BACKGROUND)
        self.labels = [recording.labels or () for recording in recordings]
        self.truths = [frame_actions(each, actions) for each in self.labels]
        self.folds = assign_folds(self.labels, self.settings.folds)
        self.stride = time_unit(self.labels, recordings[0].rate, settings.features)
        steps = [step for each in self.labels for step in each if step.label != UNKNOWN]
        self.steps_per_frame = len(steps) / sum(step.end - step.start for step in steps)
        usual = np.median([end - start for label, start, end in steps if label != BACKGROUND])
        values, truth = sample_frames(recordings, actions)
        logits, named = as_logits(values), classes_by_name(recordings[0].channels, actions)
        self.classes = match_classes(named, logits, truth)
        self.means = RunningMeans(_sharpness(logits, self.classes[truth]), float(usual))
        self.spacing = max(sum(map(len, recordings)) * len(actions) / self.settings.cells, 1.0)

    def train(self, *, causal: bool) -> Candidates:
        rng = np.random.default_rng(0)
        spread = [np.arange(0, len(each), self.spacing).astype(int) for each in self.truths]
        frames = self._sample(spread, causal)
        starts = None if causal else self._sample(self._known_starts(), causal)
        detectors = []
        for fold in range(self.settings.folds + 1):
            progress.report(_STAGE, fold, self.settings.folds + 1)
            detectors.append(self._detector(frames, starts, fold, rng))
        progress.report(_STAGE, self.settings.folds + 1, self.settings.folds + 1)
        held_out = [
            self._held_out(recording.values, folds, detectors[:-1])
            for recording, folds in zip(self.recordings, self.folds, strict=True)
        ]
        # The regressions have calibrated the rest, and tuning it again only follows chance.
        return Candidates([Candidate(detectors[-1], held_out)], self.stride, ("frames",))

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

    def _held_out(
        self, values: Floats, folds: Ints, detectors: Sequence[PredictionDetector]
    ) -> StepScores:
        every, causal = np.arange(0, len(values), self.stride), detectors[0].causal
        frames, starts = np.zeros((2, len(every), len(self.classes)), np.float32)
        for at, features in self._features(values, every, causal):
            for fold in np.unique(folds[at]):
                scores, own = detectors[fold].unweighted(features), folds[at] == fold
                frames[at[own] // self.stride] = scores.frames[own, :, 0]
                if scores.starts is not None:
                    starts[at[own] // self.stride] = scores.starts[own]
        return StepScores(frames[:, :, None], None if causal else starts)


def _sharpness(logits: Floats, classes: Ints) -> float:
    """The factor on the logits under which the true classes are most probable."""
    gaps = -logits[(logits < 0) & (logits > -1e20)]
    factors = np.geomspace(0.1, 12, 15) / (np.median(gaps) if len(gaps) else 1.0)
    rows = np.arange(len(classes))
    return float(max(factors, key=lambda factor: log_shares(logits, factor)[rows, classes].sum()))
