"""The link between frame numbers and the user's seconds."""

from __future__ import annotations

from dataclasses import dataclass

from actparse.data.segments import Segment, TimedSegment


@dataclass(frozen=True)
class Clock:
    """Converts frames to seconds and back. Frame `k` begins at `origin + k / rate`.

    Parameters
    ----------
    rate : float, optional
        Frames per second. With none, time is counted in frames.
    origin : float
        When frame 0 begins, in seconds.

    Examples
    --------
    >>> clock = Clock(rate=30, origin=100)
    >>> clock.seconds(45), clock.boundary(102)
    (101.5, 60)
    """

    rate: float | None = None
    origin: float = 0.0

    @property
    def period(self) -> float:
        """The length of one frame, in seconds."""
        return 1.0 / self.rate if self.rate else 1.0

    def seconds(self, boundary: float) -> float:
        """The time of a frame boundary.

        Parameters
        ----------
        boundary : float
            In frames. Boundary `k` is the beginning of frame `k`.

        Returns
        -------
        float
            Seconds.
        """
        return self.origin + boundary / (self.rate or 1.0)

    def boundary(self, seconds: float) -> int:
        """The frame boundary nearest to a time.

        Parameters
        ----------
        seconds : float
            On this clock.

        Returns
        -------
        int
            In frames.
        """
        return round((seconds - self.origin) * (self.rate or 1.0))

    def timed(
        self, segment: Segment, confidence: float = 1.0, observed: bool = True
    ) -> TimedSegment:
        """Add seconds to a segment.

        Parameters
        ----------
        segment : Segment
            In frames.
        confidence : float
            From 0 to 1.
        observed : bool
            Whether the signal shows it.

        Returns
        -------
        TimedSegment
        """
        label, start, end = segment
        times = self.seconds(start), self.seconds(end)
        return TimedSegment(label, start, end, *times, confidence, observed)
