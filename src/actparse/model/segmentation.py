"""The result that every method gives for a whole recording."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from actparse import display
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.records import Deviation
from actparse.data.segments import Segment, TimedSegment, to_frame_labels

if TYPE_CHECKING:
    import pandas as pd


class Segmentation(ABC):
    """Steps that cover a recording, background included, in that recording's own frames."""

    def __init__(self, actions: Sequence[str], clock: Clock, length: int) -> None:
        self.actions = tuple(actions)
        self.clock = clock
        self.length = length

    @property
    @abstractmethod
    def spans(self) -> Sequence[Segment]:
        """The steps without their confidences, which can cost more to compute."""

    @property
    @abstractmethod
    def frame_probabilities(self) -> Floats:
        """(frames, actions)."""

    @property
    def deviations(self) -> Sequence[Deviation]:
        """Departures from the task, for methods that can tell them."""
        return ()

    @cached_property
    def segments(self) -> list[TimedSegment]:
        """The steps. A step's confidence is its action's mean probability over its frames."""
        return [self.clock.timed(span, self.chances(*span).mean()) for span in self.spans]

    def chances(self, label: str, start: int, end: int) -> Floats:
        """The probability of `label` on each of the frames `[start, end)`."""
        frames = self.frame_probabilities[start:end]
        if label in self.actions:
            return frames[:, self.actions.index(label)]
        return (1 - frames.sum(axis=1)).clip(0)

    def frame_confidence(self) -> Floats:
        """(frames,): the probability of the label that each frame was given."""
        return np.concatenate([self.chances(*span) for span in self.spans]).clip(0, 1)

    def frame_labels(self) -> list[str]:
        """One label per frame."""
        return to_frame_labels(self.spans, self.length)

    def to_json(self) -> dict[str, Any]:
        """The steps and deviations."""
        return {
            "frames": self.length,
            "rate": self.clock.rate,
            "segments": [segment.to_json() for segment in self.segments],
            "deviations": [deviation.to_json() for deviation in self.deviations],
        }

    def to_dataframe(self) -> pd.DataFrame:
        """One row per step."""
        import pandas as pd

        return pd.DataFrame([segment.to_json() for segment in self.segments])

    def _repr_html_(self) -> str:
        return display.html("parse", self)


class Rescaled(Segmentation):
    """A result worked out on `frames` at the model's rate, told on the recording's `length`."""

    def __init__(self, actions: Sequence[str], clock: Clock, length: int, frames: int) -> None:
        super().__init__(actions, clock, length)
        self._boundaries: Ints = np.linspace(0, length, frames + 1).round().astype(np.int64)
        self._same_rate = frames == length

    def _own_spans(self, spans: Iterable[Segment]) -> list[Segment]:
        own = self._boundaries
        moved = (Segment(label, int(own[start]), int(own[end])) for label, start, end in spans)
        return [span for span in moved if span.end > span.start]

    def _own_frames(self, rows: Floats) -> Floats:
        return rows if self._same_rate else np.repeat(rows, np.diff(self._boundaries), axis=0)

    def _own_boundaries(self, rows: Floats) -> Floats:
        if self._same_rate:
            return rows
        moved = np.zeros((self.length + 1, *rows.shape[1:]))
        np.add.at(moved, self._boundaries, rows)
        return moved
