"""What every detector does, whether it is the default's, a paper's or a user's own."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from actparse.arrays import Floats
from actparse.data.step_scores import StepScores
from actparse.storage import Stored


@runtime_checkable
class Detector(Protocol):
    """Scores whole recordings."""

    def scores(self, values: Floats) -> StepScores:
        """Score every frame of a recording.

        Parameters
        ----------
        values : (frames, channels) array
            At the model's rate and in the order of its channels, with NaN where missing.

        Returns
        -------
        StepScores
            One row for each frame.
        """


class DetectorStream(Protocol):
    """A causal detector's memory of the frames so far."""

    def update(self, frame: Floats) -> StepScores:
        """Score one more frame.

        Parameters
        ----------
        frame : (channels,) array
            With NaN where missing.

        Returns
        -------
        StepScores
            A single row, always with the same `start_delay`.
        """


@runtime_checkable
class CausalDetector(Detector, Protocol):
    """A detector that never looks ahead, so that a stream gives the rows of `scores`."""

    def stream(self) -> DetectorStream:
        """A stream that has seen nothing yet."""


@runtime_checkable
class Resumable(Protocol):
    """A stream whose memory can be saved with its tracker."""

    def snapshot(self) -> Stored:
        """A copy of the state, as JSON values and arrays."""

    def restore(self, snapshot: Stored) -> None:
        """Go on from an earlier state.

        Parameters
        ----------
        snapshot : dict
            What `snapshot` returned.
        """
