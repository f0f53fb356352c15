"""Accuracy against labelling effort: lists of steps, marks, and a few timed recordings."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from actparse import Known, Recording, Segment
from actparse.data.segments import BACKGROUND


def with_steps(recording: Recording) -> Recording:
    """The recording with only the list of its steps."""
    steps = [step.label for step in _steps(recording)]
    return replace(recording, labels=None, known=Known(steps=steps))


def with_marks(recording: Recording) -> Recording:
    """The recording with only one random frame of each step."""
    rng = np.random.default_rng(len(recording))
    marks = [(label, int(rng.integers(start, end))) for label, start, end in _steps(recording)]
    return replace(recording, labels=None, known=Known(marks=marks))


def _steps(recording: Recording) -> list[Segment]:
    return [step for step in recording.labels or () if step.label != BACKGROUND]
