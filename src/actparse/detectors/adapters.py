"""A user's own scikit-learn classifier or detector, in the place of the default's."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.evidence import as_scores
from actparse.data.step_scores import StepScores
from actparse.detectors.base import DetectorShape, WeightedDetector
from actparse.detectors.classifiers.network import as_inputs
from actparse.detectors.protocol import DetectorStream, Resumable
from actparse.detectors.windows.offline import WindowDetector
from actparse.errors import EvidenceError, UsageError
from actparse.storage import NOT_STORED, Stored, require


def unwrapped(given: Any) -> Any:
    """The user's object, also from inside a model's `detector`."""
    wraps = isinstance(given, WeightedDetector) and given.user_class
    return given.user_object if wraps else given


@dataclass(frozen=True, eq=False)
class SklearnClassifier:
    """A fitted scikit-learn `estimator` of window features, whose class is called `name`.

    It answers for both heads at once: its classes are each action's phases, then each one's start.
    `signature` holds its `answers`.
    """

    name: str
    actions: int
    phases: int
    signature: Floats | None = None
    estimator: Any = field(default=None, metadata=NOT_STORED)

    def probabilities(self, codes: Ints) -> Floats:
        """Both heads' probabilities for each row of features."""
        estimator, inputs, split = self.estimator, as_inputs(codes), self.actions * self.phases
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
        out[:, : split : self.phases] += out[:, split:-1]
        return out

    def answers(self, features: int) -> Floats:
        """Its answers to fixed made-up features, by which a model file knows it again."""
        made_up = np.arange(8 * features) ** 2 % 121 - 60
        return self.probabilities(made_up.astype(np.int8).reshape(8, features))

    def check(self, features: int, phases: int, starts: int) -> None:
        """Raise `ValueError` unless its heads have these sizes."""
        sizes = self.actions * self.phases, self.actions + 1
        require(sizes == (phases, starts) and self.signature is not None, "classifier")


@dataclass(frozen=True, eq=False, kw_only=True)
class SklearnWindowDetector(WindowDetector):
    """The default's features and calibration around a user's classifier."""

    kind: ClassVar[str] = "user's classifier"

    classifier: SklearnClassifier  # type: ignore[assignment]

    @property
    def user_class(self) -> str:
        """The class name of the estimator."""
        return self.classifier.name

    @property
    def user_object(self) -> Any:
        """The estimator."""
        return self.classifier.estimator

    def with_user_object(self, given: Any) -> Self:
        """With the estimator `given`, which must answer as the fitted one did."""
        classifier = replace(self.classifier, estimator=given)
        try:
            answers = classifier.answers(self.pipeline.width)
            same = np.allclose(answers, np.asarray(classifier.signature), atol=1e-3)
        except (AttributeError, IndexError, TypeError, ValueError):
            same = False
        if not same:
            raise UsageError(
                f"That is not the {self.user_class} that this model was fitted with. "
                "Pass the object as it was after fit, for instance kept with joblib.dump."
            )
        return replace(self, classifier=classifier)


@dataclass(frozen=True, eq=False, kw_only=True)
class UserDetector(WeightedDetector):
    """Weighs the log ratios of a user's `detector`, whose class is called `name`.

    They follow the model's actions, of which background is the last.
    """

    kind: ClassVar[str] = "user's detector"
    needs: ClassVar[str] = "scores"

    name: str
    actions: int
    phases: int
    detector: Any = field(default=None, metadata=NOT_STORED)

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) `values`."""
        return self.weights.apply(self.unweighted(values), self.actions - 1)

    def unweighted(self, values: Floats) -> StepScores:
        """The user's scores for (frames, channels) `values`."""
        return self.conformed(self.detector.scores(values), len(values))

    def conformed(self, given: Any, length: int) -> StepScores:
        """The user's scores of `length` frames, checked, with the model's number of phases."""
        given = given if isinstance(given, StepScores) else StepScores(given)
        shape = (length, self.actions)
        frames = _checked(given.frames, "frames", shape, 3).reshape(*shape, -1)
        phases = ((np.arange(self.phases) + 0.5) * frames.shape[2] / self.phases).astype(int)
        rest: dict[str, Any] = {
            kind: _checked(getattr(given, kind), kind, shape[:axes], axes)
            for kind, axes in {"starts": 2, "ends": 2, "pause": 1, "unknown": 1}.items()
            if getattr(given, kind) is not None
        }
        if not (isinstance(delay := given.start_delay, int | np.integer) and delay >= 0):
            raise EvidenceError(f"The detector's start_delay is {delay!r}, not a number of frames.")
        return StepScores(frames[:, :, phases], start_delay=int(delay), **rest)

    def check(self, shape: DetectorShape) -> None:
        """Raise `ValueError` unless it has this shape."""
        require((self.actions, self.phases) == shape[1:], "sizes")

    @property
    def user_class(self) -> str:
        """The class name of the user's detector."""
        return self.name

    @property
    def user_object(self) -> Any:
        """The user's detector."""
        return self.detector

    def with_user_object(self, given: Any) -> Self:
        """With the detector `given`."""
        if not hasattr(given, self.needs):
            raise UsageError(f"This model needs a {self.name}, with a method {self.needs}().")
        return replace(self, detector=given)


@dataclass(frozen=True, eq=False, kw_only=True)
class CausalUserDetector(UserDetector):
    """A user's detector that can stream."""

    kind: ClassVar[str] = "user's causal detector"
    needs: ClassVar[str] = "stream"

    def stream(self) -> DetectorStream:
        """A stream that has seen nothing yet, which can be saved if the user's can."""
        stream = self.detector.stream()
        return (_ResumableStream if isinstance(stream, Resumable) else _UserStream)(self, stream)


@dataclass(frozen=True, eq=False)
class _UserStream:
    detector: UserDetector
    stream: Any

    def update(self, frame: Floats) -> StepScores:
        given, detector = self.stream.update(frame), self.detector
        if not isinstance(given, StepScores) and np.ndim(given) == 1:
            given = np.asarray(given)[None]
        return detector.weights.apply(detector.conformed(given, 1), detector.actions - 1)


class _ResumableStream(_UserStream):
    def snapshot(self) -> Stored:
        return dict(self.stream.snapshot())

    def restore(self, snapshot: Stored) -> None:
        self.stream.restore(snapshot)


def _checked(given: Any, kind: str, shape: tuple[int, ...], most_axes: int) -> Floats:
    scores = as_scores(given, f"The detector's {kind}")
    if scores.shape[: len(shape)] != shape or scores.ndim > most_axes or not scores.size:
        raise EvidenceError(
            f"The detector's {kind} have shape {scores.shape}, but need {shape}: a row per frame, "
            "and a column per action in sorted order, then one for background."
        )
    return np.where(np.isnan(scores), 0.0, scores)
