"""Results that were worked out in a model's frames, told in the recording's own."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.clock import Clock
from actparse.model.segmentation import Segmentation
from actparse.segments import Segment


class Rescaled(Segmentation):
    """Maps `frames` of the model's rate onto the recording's `length`."""

    def __init__(self, actions: Sequence[str], clock: Clock, length: int, frames: int) -> None:
        super().__init__(actions, clock, length)
        self._boundaries: Ints = np.linspace(0, length, frames + 1).round().astype(np.int64)

    def _own_spans(self, spans: Iterable[Segment]) -> list[Segment]:
        own = self._boundaries
        moved = (Segment(label, int(own[start]), int(own[end])) for label, start, end in spans)
        return [span for span in moved if span.end > span.start]

    def _own_frames(self, rows: Floats) -> Floats:
        return np.repeat(rows, np.diff(self._boundaries), axis=0)

    def _own_boundaries(self, chances: Floats) -> Floats:
        return np.bincount(self._boundaries, chances).astype(float)


class Found(Rescaled):
    """Segments and probabilities that a method has already found."""

    def __init__(
        self,
        actions: Sequence[str],
        clock: Clock,
        length: int,
        spans: Sequence[Segment],
        probabilities: Floats,
    ) -> None:
        super().__init__(actions, clock, length, len(probabilities))
        self._spans, self._probabilities = spans, probabilities

    @cached_property
    def spans(self) -> list[Segment]:
        """The steps."""
        return self._own_spans(self._spans)

    @cached_property
    def frame_probabilities(self) -> Floats:
        """(frames, actions)."""
        return self._own_frames(self._probabilities)
