"""Training the default model."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.model.default import DefaultModel
from actparse.model.schema import Schema
from actparse.model.summary import HeldOutAccuracy
from actparse.training.detectors import choose_detector, train_detectors
from actparse.training.settings import Settings
from actparse.training.task.learning import learn_task
from actparse.training.tuning import Tuner


def train_default(
    recordings: Sequence[Recording],
    schema: Schema,
    grammar: Grammar | None,
    *,
    detector: Any = None,
    settings: Settings | None = None,
) -> DefaultModel:
    """Learn the task from the labels, then the detectors, then how far to believe them."""
    settings = settings or Settings()
    chosen = choose_detector(detector, recordings, schema.actions)
    labels = [recording.labels or () for recording in recordings]
    names = [recording.name for recording in recordings]
    task = learn_task(labels, schema.actions, grammar, names=names)
    for note in task.notes:
        logging.getLogger("actparse").warning("%s", note)
    offline, live = train_detectors(chosen, recordings, schema.actions, settings)
    task = task.with_phases(live.options[0].held_out[0].frames.shape[2])
    tuner = Tuner.of(task, labels, offline.stride, settings.tuning)
    parsing = tuner.offline(offline)
    task = replace(task, rates=parsing.rates)
    if live.stride != offline.stride:
        tuner = Tuner.of(task, labels, live.stride, settings.tuning)
    tracking = tuner.live(live, task.rates)
    held_out = HeldOutAccuracy(parsing.accuracy, tracking.accuracy)
    return DefaultModel(schema, task, parsing.detector, tracking.detector, held_out)
