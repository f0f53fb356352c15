"""A recording's labels as a live tracker first gave them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from actparse.arrays import Floats
from actparse.data.segments import BACKGROUND, Segment, to_segments
from actparse.model.segmentation import Segmentation

if TYPE_CHECKING:
    from actparse.data.recording import Recording
    from actparse.model.base import Model


class LiveLabels(Segmentation):
    """Each frame has the label and probabilities of its own update, with no later correction."""

    def __init__(self, model: Model, recording: Recording) -> None:
        from actparse.io.conform import conform

        super().__init__(model.actions, recording.clock, len(recording))
        # Only the channels are matched here: resampling a whole recording would look ahead.
        values = conform(recording, model.channels, recording.rate).values
        timed = model.rate is not None and recording.rate is not None
        tracker, labels = model.track(), []
        self._probabilities = np.empty((len(recording), len(model.actions)))
        for frame, row in enumerate(values):
            state = tracker.update(row, time=self.clock.seconds(frame) if timed else None)
            labels.append(state.action or BACKGROUND)
            self._probabilities[frame] = state.probabilities
        self._spans = to_segments(labels)

    @property
    def spans(self) -> Sequence[Segment]:
        """The runs of one label."""
        return self._spans

    @property
    def frame_probabilities(self) -> Floats:
        """(frames, actions)."""
        return self._probabilities
