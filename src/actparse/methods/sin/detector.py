"""What SIN needs of a detector. Scores are logs of F over the null value (section 5.4)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

from actparse.arrays import Floats
from actparse.data.evidence import Evidence


class FrameScores(NamedTuple):
    """One frame's scores, by action. `intervals[a, d]` is about the `d` frames that end now."""

    starts: Floats | None = None
    ends: Floats | None = None
    intervals: Floats | None = None


class Stream(Protocol):
    """A detector's memory of the frames so far."""

    def update(self, frame: Floats) -> FrameScores | None:
        """The scores of the frame `delay` before this one, or None until there is one."""


class Detector(Protocol):
    """Scores for a fixed list of actions."""

    name: ClassVar[str]

    @property
    def delay(self) -> int:
        """How many later frames a frame's scores depend on."""

    def evidence(self, values: Floats, actions: Sequence[str]) -> Evidence:
        """The scores of a whole recording, (frames, channels)."""

    def stream(self) -> Stream:
        """A stream that has seen nothing yet."""

    def to_stored(self) -> dict[str, Any]:
        """Everything learned."""
