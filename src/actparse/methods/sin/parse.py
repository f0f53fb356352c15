"""What SIN says about one whole recording (section 5.2)."""

from __future__ import annotations

from collections.abc import Sequence

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.segments import Segment, to_segments
from actparse.inference.parse import Parse
from actparse.model.segmentation import Rescaled


class SinParse(Rescaled):
    """A `name` is an action or a rule. `posterior` is the engine's parse, at the model's rate."""

    def __init__(
        self, posterior: Parse, activities: Sequence[str], clock: Clock, length: int
    ) -> None:
        super().__init__(posterior.actions, clock, length, posterior.length)
        self.posterior = posterior
        self._activities = activities

    @cached_property
    def spans(self) -> list[Segment]:
        """Each frame's most probable label, as in the paper. It need not be a valid parse."""
        return self._own_spans(to_segments(self.posterior.labels()))

    @cached_property
    def frame_probabilities(self) -> Floats:
        """(frames, actions): equation 2."""
        return self._own_frames(self.posterior.frame_probabilities)

    @cached_property
    def activities(self) -> dict[str, float]:
        """The probability of each alternative of the top rule, the likeliest first."""
        chances = {name: self.happens(name) for name in self._activities}
        return dict(sorted(chances.items(), key=lambda item: -item[1]))

    def happens(self, name: str) -> float:
        """The probability of at least one occurrence."""
        return self.posterior.happens(name)

    def expected_count(self, name: str) -> float:
        """The mean number of occurrences."""
        return self.posterior.expected_count(name)

    def active(self, name: str) -> Floats:
        """(frames,): the probability that `name` is going on."""
        return self._own_frames(self.posterior.active(name))

    def start(self, name: str) -> Floats:
        """(frames + 1,): equation 1. Sums to the expected count."""
        return self._own_boundaries(self.posterior.start(name))

    def end(self, name: str) -> Floats:
        """(frames + 1,): the probability of an end at each boundary."""
        return self._own_boundaries(self.posterior.end(name))
