"""A user's own classifier or detector in the place of the default one for whole recordings."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.data.evidence import as_scores
from actparse.data.recording import Recording
from actparse.data.segments import Segment
from actparse.data.step_scores import StepScores
from actparse.detectors.base import UNWEIGHTED, Learned, Weights
from actparse.detectors.network import as_inputs
from actparse.detectors.offline import WindowDetector
from actparse.errors import DataError, EvidenceError, UsageError
from actparse.features.windows import around
from actparse.training.training_set import PHASES, Lesson
from actparse.training.window_detectors import OFFLINE_WEIGHTS, calibrate, judge_held_out


@dataclass(frozen=True, eq=False)
class OwnClassifier:
    """A fitted scikit-learn `estimator` of window features.

    It answers for both heads at once: its classes are each action's phases, then each one's start.
    """

    estimator: Any
    actions: int

    def probabilities(self, codes: Ints) -> Floats:
        """Both heads' probabilities for each row of features."""
        estimator, inputs, split = self.estimator, as_inputs(codes), self.actions * PHASES
        classes = np.asarray(estimator.classes_, np.intp)
        out = np.zeros((len(codes), split + self.actions + 1), np.float32)
        if hasattr(estimator, "predict_proba"):
            out[:, classes] = np.nan_to_num(estimator.predict_proba(inputs))
        elif hasattr(estimator, "decision_function") and len(classes) > 2:
            margins = 2 * estimator.decision_function(inputs)
            odds = np.exp(margins - margins.max(axis=1, keepdims=True))
            out[:, classes] = odds / odds.sum(axis=1, keepdims=True)
        else:
            out[np.arange(len(out)), np.asarray(estimator.predict(inputs), np.intp)] = 1
        out[:, -1] = out[:, :split].sum(axis=1)
        out[:, :split:PHASES] += out[:, split:-1]
        return out

    def signature(self, features: int) -> Floats:
        """Its answers to fixed made-up features, by which a model file knows it again."""
        made_up = np.arange(8 * features) ** 2 % 121 - 60
        return self.probabilities(made_up.astype(np.int8).reshape(8, features))


def learn_with_classifier(lesson: Lesson, estimator: Any) -> Learned:
    """Fit copies of `estimator` without each fold, and `estimator` itself on everything."""
    windows, codes = lesson.features(around(lesson.unit))
    known = lesson.known
    starting = (known[1] >= 0) & (known[1] < len(lesson.actions))
    classes = np.where(starting, lesson.heads[1].start + known[1], known[0])
    folds = np.unique(np.concatenate(lesson.folds)).tolist()
    row_sets = [(classes >= 0) & (lesson.row_folds != fold) for fold in [*folds, -1]]
    fit = partial(_fit_copy, estimator, codes, classes, len(lesson.actions))
    *partly, final = parallel.apply(fit, row_sets, stage="Learning the detector")
    judges = {fold: fitted.probabilities for fold, fitted in zip(folds, partly, strict=True)}
    shares = np.stack([known[0], np.where(starting, known[1], len(lesson.actions))])
    held_out = judge_held_out(lesson, windows, judges)
    # The user's object ends up fitted, as scikit-learn's do, and the model keeps its own copy.
    vars(estimator).update(vars(copy.deepcopy(final.estimator)))
    make = partial(WindowDetector, classifier=final)
    return calibrate(
        replace(lesson, wanted=shares), windows, codes, held_out, make, OFFLINE_WEIGHTS
    )


def _fit_copy(estimator: Any, codes: Ints, classes: Ints, actions: int, rows: Any) -> OwnClassifier:
    from sklearn.base import clone

    fitted = clone(estimator, safe=False)
    settings = fitted.get_params() if hasattr(fitted, "get_params") else {}
    unseeded = {k: 0 for k, v in settings.items() if k.endswith("random_state") and v is None}
    if unseeded:
        fitted.set_params(**unseeded)
    try:
        fitted.fit(as_inputs(codes[rows]), classes[rows])
    except ValueError as error:
        raise DataError(f"{type(estimator).__name__} cannot learn these labels: {error}") from error
    if not hasattr(fitted, "classes_"):
        raise UsageError(f"{type(estimator).__name__} is not a classifier: it has no `classes_`.")
    return OwnClassifier(fitted, actions)


@dataclass(frozen=True, eq=False)
class OwnDetector:
    """Weighs the log ratios from `own.scores(values)`, which follow the model's actions."""

    own: Any
    actions: int
    weights: Weights = UNWEIGHTED

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) values. Background is the last action."""
        return self.weights.apply(self.unweighted(values), self.actions - 1)

    def unweighted(self, values: Floats) -> StepScores:
        """The user's scores, checked, with as many phases as the default detector's."""
        given, shape = self.own.scores(values), (len(values), self.actions)
        given = given if isinstance(given, StepScores) else StepScores(given)
        frames = _checked(given.frames, "frames", shape, 3).reshape(*shape, -1)
        phases = ((np.arange(PHASES) + 0.5) * frames.shape[2] / PHASES).astype(int)
        rest = {
            kind: _checked(getattr(given, kind), kind, shape[:axes], axes)
            for kind, axes in {"starts": 2, "ends": 2, "pause": 1, "unknown": 1}.items()
            if getattr(given, kind) is not None
        }
        return StepScores(frames[:, :, phases], **rest)  # type: ignore[arg-type]

    def weighted(self, weights: Weights) -> OwnDetector:
        """This detector with other weights."""
        return replace(self, weights=weights)

    def to_stored(self) -> dict[str, Any]:
        """The weights alone."""
        return {"weights": asdict(self.weights)}

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], actions: int, own: Any) -> OwnDetector:
        """The inverse of `to_stored`."""
        return cls(own, actions, Weights.from_stored(stored["weights"]))


def _checked(given: Any, kind: str, shape: tuple[int, ...], most_axes: int) -> Floats:
    scores = as_scores(given, f"The detector's {kind}")
    if scores.shape[: len(shape)] != shape or scores.ndim > most_axes or not scores.size:
        raise EvidenceError(
            f"The detector's {kind} have shape {scores.shape}, but need {shape}: a row per frame, "
            "and a column per action in sorted order, then one for background."
        )
    return np.where(np.isnan(scores), 0.0, scores)


def learn_with_detector(lesson: Lesson, recordings: Sequence[Recording], own: Any) -> Learned:
    """If `own` has `fit(recordings, actions)`, fit copies without each fold, then itself."""
    actions, unit = lesson.actions, lesson.unit
    scorers = dict.fromkeys(np.unique(np.concatenate(lesson.folds)).tolist(), own)
    if hasattr(own, "fit"):
        for fold in scorers:
            scorers[fold] = copy.deepcopy(own)
            pairs = zip(recordings, lesson.folds, strict=True)
            scorers[fold].fit([p for r, folds in pairs for p in _parts(r, folds != fold)], actions)
        own.fit(recordings, actions)
    held_out = []
    for recording, folds in zip(recordings, lesson.folds, strict=True):
        kinds: dict[str, Floats] = {}
        for fold in np.unique(folds[::unit]):
            scores = OwnDetector(scorers[fold], len(actions)).unweighted(recording.values)
            for kind in ("frames", "starts", "ends"):
                if (table := getattr(scores, kind)) is not None:
                    rows, mine = _pooled(table, unit, kind), folds[::unit] == fold
                    kinds.setdefault(kind, rows)[mine] = rows[mine]
        held_out.append(StepScores(**kinds))  # type: ignore[arg-type]
    kept = copy.deepcopy(own) if hasattr(own, "fit") else own
    return Learned(OwnDetector(kept, len(actions)), held_out, Weights(frames=1 / unit), unit)


def _pooled(scores: Floats, unit: int, kind: str) -> Floats:
    """One row per `unit` frames. A start may be a spike on a single frame, so it takes the most."""
    firsts = np.arange(0, len(scores), unit)
    if kind == "frames":
        return np.add.reduceat(scores, firsts) / unit
    return np.maximum.reduceat(scores, firsts)


def _parts(recording: Recording, kept: Any) -> Iterator[Recording]:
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
