"""Which kind of detector `fit` learns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from actparse.data.recording import Recording
from actparse.detectors.adapters import unwrapped
from actparse.detectors.protocol import CausalDetector, Detector
from actparse.errors import UsageError
from actparse.training.prediction_classes import are_predictions
from actparse.training.prediction_detectors import train_prediction_detectors
from actparse.training.trained import TrainedDetector
from actparse.training.training_set import TrainingSet
from actparse.training.user_detectors import fit_classifier, fit_detector
from actparse.training.window_detectors import train_causal, train_offline


def choose_detector(given: Any, recordings: Sequence[Recording], actions: Sequence[str]) -> Any:
    """The user's object, "windows" or "scores". With none `given`, the recordings decide."""
    given = unwrapped(given)
    if given is None:
        return "scores" if are_predictions(recordings, actions) else "windows"
    usable = isinstance(given, Detector) or _is_classifier(given) or given in ("windows", "scores")
    if isinstance(given, type) or not usable:
        raise UsageError(
            f'The detector {given!r} is none of "windows", "scores", a scikit-learn classifier '
            "such as LogisticRegression(), or an object with a method scores(values)."
        )
    return given


def train_detectors(chosen: Any, data: TrainingSet) -> tuple[TrainedDetector, TrainedDetector]:
    """The detector for whole recordings, and the causal one."""
    if chosen == "scores":
        return train_prediction_detectors(data)
    if chosen == "windows":
        offline = train_offline(data)
    elif isinstance(chosen, Detector):
        offline = fit_detector(data, chosen)
    else:
        offline = fit_classifier(data, chosen)
    return offline, offline if isinstance(chosen, CausalDetector) else train_causal(data)


def _is_classifier(given: Any) -> bool:
    return hasattr(given, "fit") and (hasattr(given, "predict") or hasattr(given, "predict_proba"))
