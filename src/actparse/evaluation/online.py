"""A recording's labels as a live tracker first gave them."""

from __future__ import annotations

import numpy as np

from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, to_segments
from actparse.io.conform import conform
from actparse.model.base import Model
from actparse.model.segmentation import FinishedDecoding, Segmentation


def live_labels(model: Model, recording: Recording) -> Segmentation:
    """Each frame has the label and probabilities of its own update, with no later correction."""
    # Only the channels are matched here: resampling a whole recording would look ahead.
    values = conform(recording, model.channels, recording.rate).values
    timed = model.rate is not None and recording.rate is not None
    tracker, clock, labels = model.track(), recording.clock, []
    probabilities = np.empty((len(recording), len(model.actions)))
    for frame, row in enumerate(values):
        state = tracker.update(row, time=clock.seconds(frame) if timed else None)
        labels.append(state.action or BACKGROUND)
        probabilities[frame] = state.probabilities
    return Segmentation(FinishedDecoding(model.actions, to_segments(labels), probabilities), clock)
