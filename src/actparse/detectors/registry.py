"""The default model's detectors in a model file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from actparse.detectors.adapters import (
    CausalUserDetector,
    SklearnWindowDetector,
    UserDetector,
    unwrapped,
)
from actparse.detectors.base import DetectorShape, WeightedDetector
from actparse.detectors.predictions.detector import CausalPredictionDetector, PredictionDetector
from actparse.detectors.windows.offline import WindowDetector
from actparse.detectors.windows.online import CausalWindowDetector
from actparse.errors import UsageError
from actparse.storage import Stored, require, restore, store

_CLASSES: tuple[type[WeightedDetector], ...] = (
    WindowDetector,
    CausalWindowDetector,
    PredictionDetector,
    CausalPredictionDetector,
    SklearnWindowDetector,
    UserDetector,
    CausalUserDetector,
)
_KINDS = {each.kind: each for each in _CLASSES}


def store_detector(detector: Any) -> Stored:
    """Everything that it learned, apart from any object of the user's."""
    return {"kind": detector.kind, **store(detector)}


def restore_detectors(stored: Sequence[Stored], shape: DetectorShape, given: Any) -> list[Any]:
    """The inverse of `store_detector`. `given` is the user's object that was left out, if any."""
    require(all(each["kind"] in _KINDS for each in stored), "kind of detector")
    detectors = [restore(_KINDS[each["kind"]], each) for each in stored]
    for detector in detectors:
        detector.check(shape)
    needed = next((each.user_class for each in detectors if each.user_class), None)
    if needed and given is None:
        raise UsageError(
            f"This model was fitted with your own {needed}, which model files do not hold. "
            "Pass the fitted object again: actparse.load(path, detector=...)."
        )
    if given is not None and not needed:
        raise UsageError("This model holds its own detector. Load it without detector=.")
    return [each.with_user_object(unwrapped(given)) for each in detectors]
