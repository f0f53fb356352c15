"""Which kind of detector `fit` learns, and how a model file names it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from actparse.data.recording import Recording
from actparse.detectors.base import Learned
from actparse.detectors.live import LiveWindowDetector
from actparse.detectors.offline import WindowDetector
from actparse.detectors.own import (
    OwnClassifier,
    OwnDetector,
    learn_with_classifier,
    learn_with_detector,
)
from actparse.detectors.scores import ScoreDetector
from actparse.detectors.scores_matching import looks_like_scores
from actparse.errors import UsageError
from actparse.training.training_set import PHASES, Lesson
from actparse.training.window_detectors import learn_live, learn_offline

# Takes labelled recordings and the actions. Gives the offline detector and the live one.
Learner = Callable[[Sequence[Recording], Sequence[str]], tuple[Learned, Learned]]


def learner(given: Any, recordings: Sequence[Recording], actions: Sequence[str]) -> Learner:
    """How to learn the detector that a user asked for. None chooses by the recordings."""
    given = _unwrapped(given)
    if given == "scores" or (given is None and looks_like_scores(recordings, actions)):
        from actparse.training.score_detectors import learn_scores

        return learn_scores
    if given is None or given == "windows":
        return partial(_learn, None)
    if isinstance(given, type) or not (hasattr(given, "scores") or _is_classifier(given)):
        raise UsageError(
            f'The detector {given!r} is none of "windows", "scores", a scikit-learn classifier '
            "such as LogisticRegression(), or an object with a method scores(values)."
        )
    return partial(_learn, given)


def _learn(
    own: Any, recordings: Sequence[Recording], actions: Sequence[str]
) -> tuple[Learned, Learned]:
    from threadpoolctl import threadpool_limits

    # A threaded BLAS sums in an order that depends on the number of cores.
    with threadpool_limits(1, "blas"):
        lesson = Lesson.of(recordings, actions)
        if own is None:
            offline = learn_offline(lesson)
        elif hasattr(own, "scores"):
            offline = learn_with_detector(lesson, recordings, own)
        else:
            offline = learn_with_classifier(lesson, own)
        return offline, learn_live(lesson)


def to_stored(detector: Any) -> dict[str, Any]:
    """A detector with the name of its kind, and that of any user's object that is left out."""
    stored: dict[str, Any] = detector.to_stored()
    if isinstance(detector, ScoreDetector):
        return stored | {"kind": "scores"}
    if isinstance(detector, LiveWindowDetector):
        return stored | {"kind": "live windows"}
    if isinstance(detector, OwnDetector):
        return stored | {"kind": "own detector", "own": type(detector.own).__name__}
    if isinstance(own := detector.classifier, OwnClassifier):
        signature = own.signature(len(detector.perception.windows.gains))
        name = type(own.estimator).__name__
        return stored | {"kind": "own classifier", "own": name, "signature": signature}
    return stored | {"kind": "windows"}


def from_stored(
    stored: Mapping[str, Any], channels: int, actions: int, phases: int, own: Any
) -> Any:
    """The inverse of `to_stored`. `own` is the object that was left out, if any."""
    kind, own = stored["kind"], _unwrapped(own)
    needs_own = kind in ("own classifier", "own detector")
    if own is None and needs_own:
        raise UsageError(
            f"This model was fitted with your own {stored['own']}, which model files do not hold. "
            "Pass the fitted object again: actparse.load(path, detector=...)."
        )
    if own is not None and not needs_own:
        raise UsageError("This model holds its own detector. Load it without detector=.")
    if phases != (1 if kind == "scores" else PHASES):
        raise ValueError("its task and its detector have different phases")
    if kind == "scores":
        return ScoreDetector.from_stored(stored, channels, actions)
    if kind == "live windows":
        return LiveWindowDetector.from_stored(stored, channels, actions)
    if kind == "windows":
        return WindowDetector.from_stored(stored, channels, actions)
    if kind == "own detector":
        if not hasattr(own, "scores"):
            raise UsageError(f"This model needs a {stored['own']}, with a method scores(values).")
        return OwnDetector.from_stored(stored, actions, own)
    if kind == "own classifier":
        classifier = OwnClassifier(own, actions)
        detector = WindowDetector.from_stored(stored, channels, actions, classifier)
        _check_same(classifier, len(detector.perception.windows.gains), stored)
        return detector
    raise ValueError(f"it has an unknown kind of detector, {kind!r}")


def _check_same(classifier: OwnClassifier, features: int, stored: Mapping[str, Any]) -> None:
    try:
        same = np.allclose(classifier.signature(features), stored["signature"], atol=1e-3)
    except (AttributeError, IndexError, TypeError, ValueError):
        same = False
    if not same:
        raise UsageError(
            f"That is not the {stored['own']} that this model was fitted with. "
            "Pass the object as it was after fit, for instance kept with joblib.dump."
        )


def _is_classifier(given: Any) -> bool:
    return hasattr(given, "fit") and (hasattr(given, "predict") or hasattr(given, "predict_proba"))


def _unwrapped(given: Any) -> Any:
    """The user's object, also from inside a model's `detector`."""
    if isinstance(given, OwnDetector):
        return given.own
    if isinstance(given, WindowDetector) and isinstance(given.classifier, OwnClassifier):
        return given.classifier.estimator
    return given
