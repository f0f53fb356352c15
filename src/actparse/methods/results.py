"""The result of a method that finds its segments and probabilities in one go."""

from __future__ import annotations

from collections.abc import Sequence

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.segments import Segment
from actparse.model.segmentation import Rescaled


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
