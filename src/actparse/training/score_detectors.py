"""Learning how far, and in what ways, another model's output is wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from actparse import progress
from actparse.arrays import Bools, Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.data.step_scores import StepScores
from actparse.detectors.base import Learned, Weights, frame_actions
from actparse.detectors.scores import OBSERVATIONS_PER_STEP, Coefficients, ScoreDetector
from actparse.detectors.scores_matching import classes_by_name, match_classes, sample_frames
from actparse.features.predictions import Features, Reader, as_logits, log_shares
from actparse.training.targets import assign_folds, time_unit

_FOLDS = 3
_SAMPLE_CELLS = 120_000  # frames x actions
_LEAST_OTHERS = 4000
_SHRINKAGE = 1.0
# The task knows how rare each action is, but dividing all of that out lets rare ones in too easily.
_PRIOR_SHARE = 0.6
_ITERATIONS = 40


class _Sample(NamedTuple):
    """Frames to learn from. `own` is (frames, actions, features)."""

    own: Floats
    shares: Floats
    change: Floats
    truth: Ints
    fold: Ints

    def only(self, rows: Bools) -> _Sample:
        columns: list[Any] = [column[rows] for column in self]
        return _Sample(*columns)


def learn_scores(
    recordings: Sequence[Recording], actions: Sequence[str]
) -> tuple[Learned, Learned]:
    """The offline detector and its causal twin."""
    from threadpoolctl import threadpool_limits

    # A threaded BLAS sums in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        teacher = _Teacher(recordings, actions)
        return teacher.learn(causal=False), teacher.learn(causal=True)


class _Teacher:
    def __init__(self, recordings: Sequence[Recording], actions: Sequence[str]) -> None:
        self.recordings, self.background = recordings, actions.index(BACKGROUND)
        self.labels = [recording.labels or () for recording in recordings]
        self.truths = [frame_actions(each, actions) for each in self.labels]
        self.folds = assign_folds(self.labels, _FOLDS)
        self.stride = time_unit(self.labels, recordings[0].rate)
        steps = [step for each in self.labels for step in each if step.label != UNKNOWN]
        self.steps_per_frame = len(steps) / sum(step.end - step.start for step in steps)
        usual = np.median([end - start for label, start, end in steps if label != BACKGROUND])
        values, truth = sample_frames(recordings, actions)
        logits, named = as_logits(values), classes_by_name(recordings[0].channels, actions)
        self.classes = match_classes(named, logits, truth)
        self.reader = Reader(_sharpness(logits, self.classes[truth]), float(usual))
        self.spacing = max(sum(map(len, recordings)) * len(actions) / _SAMPLE_CELLS, 1.0)

    def learn(self, *, causal: bool) -> Learned:
        rng = np.random.default_rng(0)
        spread = [np.arange(0, len(each), self.spacing).astype(int) for each in self.truths]
        frames = self._sample(spread, causal)
        starts = None if causal else self._sample(self._known_starts(), causal)
        detectors = []
        for fold in range(_FOLDS + 1):
            progress.report("Learning the other model's errors", fold, _FOLDS + 1)
            detectors.append(self._detector(frames, starts, fold, rng))
        progress.report("Learning the other model's errors", _FOLDS + 1, _FOLDS + 1)
        held_out = [
            self._held_out(recording.values, folds, detectors[:-1])
            for recording, folds in zip(self.recordings, self.folds, strict=True)
        ]
        # The regressions have calibrated the rest, and tuning it again only follows chance.
        final = detectors[-1]
        return Learned(final, held_out, final.weights, self.stride, knobs=("frames",))

    def _detector(
        self, frames: _Sample, starts: _Sample | None, fold: int, rng: np.random.Generator
    ) -> ScoreDetector:
        """One that has not seen the labels of `fold`."""
        if (frames.fold != fold).any():
            frames = frames.only(frames.fold != fold)
        # Frames of one step err together, so the steps, not the frames, outweigh the shrinkage.
        steps = len(frames.truth) * self.spacing * self.steps_per_frame
        coefficients = _fit_frames(frames, self.classes >= 0, _SHRINKAGE / steps)
        if starts is not None:
            odds = _fit_starts(starts.only(starts.fold != fold), frames, rng)
            coefficients = coefficients._replace(start=odds)
        weights = Weights(frames=OBSERVATIONS_PER_STEP / self.reader.usual)
        if starts is None:
            weights = replace(weights, frames=8 * weights.frames)
        return ScoreDetector(self.reader, self.classes, self.background, coefficients, weights)

    def _known_starts(self) -> list[Ints]:
        """Each recording's frames at which a step starts, thinned if there are very many."""
        every = max(sum(map(len, self.labels)) * len(self.classes) // _SAMPLE_CELLS, 1)
        return [
            np.array(
                [step.start for before, step in pairwise(each) if before.label != UNKNOWN], int
            )[::every]
            for each in self.labels
        ]

    def _sample(self, chosen: Sequence[Ints], causal: bool) -> _Sample:
        parts = []
        for number, frames in enumerate(chosen):
            for at, found in self._features(self.recordings[number].values, frames, causal):
                change = found.shares[:, :0] if found.change is None else found.change
                truth, fold = self.truths[number][at], self.folds[number][at]
                part = _Sample(found.own[:, self.classes], found.shares, change, truth, fold)
                parts.append(part.only(found.seen & (truth >= 0)))
        return _Sample(*map(np.concatenate, zip(*parts, strict=True)))

    def _features(
        self, values: Floats, frames: Ints, causal: bool
    ) -> Iterator[tuple[Ints, Features]]:
        """Some of the rising `frames` at a time, with their features."""
        for begin, block in self.reader.blocks(values, causal=causal):
            at = frames[slice(*frames.searchsorted([begin, begin + len(block.seen)]))]
            yield at, Features(*(None if part is None else part[at - begin] for part in block))  # type: ignore[arg-type]

    def _held_out(
        self, values: Floats, folds: Ints, detectors: Sequence[ScoreDetector]
    ) -> StepScores:
        every, causal = np.arange(0, len(values), self.stride), detectors[0].causal
        frames, starts = np.zeros((2, len(every), len(self.classes)), np.float32)
        for at, features in self._features(values, every, causal):
            for fold in np.unique(folds[at]):
                scores, own = detectors[fold].raw(features), folds[at] == fold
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


def _fit_frames(sample: _Sample, has_class: Bools, shrinkage: float) -> Coefficients:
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

    own, confusion, bias = unpack(
        _minimise(loss, width + (shares.shape[1] + 1) * actions, shrinkage)
    )
    taken_out = _PRIOR_SHARE * prior - (1 - _PRIOR_SHARE) * np.float32(np.log(actions))
    return Coefficients(whitening @ own, confusion, bias, taken_out, own[:0])


def _fit_starts(starts: _Sample, frames: _Sample, rng: np.random.Generator) -> Floats:
    """Log odds of an action starting at a frame, against any action at any frame."""
    count, actions, width = frames.own.shape
    if not len(starts.truth):
        return np.zeros(width + frames.change.shape[1] + 1, np.float32)
    real = np.hstack([starts.own[np.arange(len(starts.truth)), starts.truth], starts.change])
    rows = rng.integers(count, size=max(8 * len(real), _LEAST_OTHERS))
    other = np.hstack(
        [frames.own[rows, rng.integers(actions, size=len(rows))], frames.change[rows]]
    )
    inputs = np.vstack([real, other])
    centre, whitening = inputs.mean(axis=0), _whitening(inputs)
    inputs = np.hstack([(inputs - centre) @ whitening, np.ones((len(inputs), 1), np.float32)])
    truth, base = np.arange(len(inputs)) < len(real), float(np.log(len(real) / len(other)))

    def loss(flat: Floats) -> tuple[float, Floats]:
        odds = inputs @ flat + base
        totals = np.logaddexp(0, odds)
        return float((totals - truth * odds).mean()), (
            np.exp(odds - totals) - truth
        ) @ inputs / len(odds)

    flat = _minimise(loss, inputs.shape[1], _SHRINKAGE / len(inputs))
    slopes = whitening @ flat[:-1]
    return np.append(slopes, flat[-1] - centre @ slopes)


def _whitening(inputs: Floats) -> Floats:
    """Features at neighbouring scales are nearly equal, which would stall the optimiser."""
    variances, axes = np.linalg.eigh(np.cov(inputs[:: len(inputs) // 20_000 + 1].T))
    return (axes / np.sqrt(np.abs(variances) + 0.01)).astype(np.float32)


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]], size: int, shrinkage: float
) -> Floats:
    from scipy.optimize import minimize

    def shrunk(flat: Floats) -> tuple[float, Floats]:
        value, slopes = loss(flat.astype(np.float32))
        return value + shrinkage * float(flat @ flat) / 2, slopes + shrinkage * flat

    options = {"maxiter": _ITERATIONS}
    found = minimize(shrunk, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    return found.x.astype(np.float32)
