"""The link between frame numbers and the user's seconds."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.data.segments import Segment, TimedSegment


@dataclass(frozen=True)
class Clock:
    """Frame `k` begins at `origin + k / rate`. With no rate, time is counted in frames."""

    rate: float | None = None
    origin: float = 0.0

    @property
    def period(self) -> float:
        """The length of one frame."""
        return 1.0 / self.rate if self.rate else 1.0

    def seconds(self, boundary: float) -> float:
        """The time of a frame boundary."""
        return self.origin + boundary / (self.rate or 1.0)

    def boundary(self, seconds: float) -> int:
        """The frame boundary nearest to a time."""
        return round((seconds - self.origin) * (self.rate or 1.0))

    def timed(self, segment: Segment, confidence: float = 1.0) -> TimedSegment:
        """`segment` with its seconds."""
        label, start, end = segment
        return TimedSegment(label, start, end, self.seconds(start), self.seconds(end), confidence)
