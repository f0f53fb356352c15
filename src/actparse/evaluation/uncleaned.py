"""Another model's output as it was given, to measure beside the cleaned one."""

from __future__ import annotations

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, to_segments
from actparse.detectors.predictions.detector import PredictionDetector
from actparse.features.predictions import as_logits
from actparse.io.conform import conform
from actparse.model.base import Model
from actparse.model.default import DefaultModel


def uncleaned_steps(model: Model, recording: Recording) -> list[Segment] | None:
    """The runs of each frame's top class, or None if `model` does not read its signal as classes.

    A class has the name of the action that `model` pairs it with, and otherwise its own.
    """
    if not (isinstance(model, DefaultModel) and isinstance(model.detector, PredictionDetector)):
        return None
    # Hard labels may name a class that the model has not met, and that conforming would drop.
    if not recording.categorical:
        recording = conform(recording, model.channels, None)
    pairs = zip(model.detector.classes.tolist(), model.actions, strict=True)
    paired = {model.channels[at]: action for at, action in pairs if 0 <= at < len(model.channels)}
    names = np.array([*(paired.get(name, name) for name in recording.channels), BACKGROUND], object)
    labels = names[as_logits(recording.values).argmax(axis=1)]
    labels[np.isnan(recording.values).all(axis=1)] = UNKNOWN
    return to_segments(labels)
