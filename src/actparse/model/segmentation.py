"""The result that every method gives for a whole recording."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from actparse import display
from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.cycle import Cycle
from actparse.data.records import Deviation
from actparse.data.segments import Segment, TimedSegment, to_frame_labels
from actparse.model.cycles.finder import CycleFinder

if TYPE_CHECKING:
    import pandas as pd


class Decoding(Protocol):
    """What a method found, in the model's frames. It may compute each part on first use."""

    @property
    def actions(self) -> Sequence[str]:
        """The order of the probabilities."""

    @property
    def length(self) -> int:
        """The number of frames."""

    @property
    def spans(self) -> Sequence[Segment]:
        """Steps and background that cover the frames."""

    @property
    def probabilities(self) -> Floats:
        """(frames, actions)."""

    @property
    def deviations(self) -> Sequence[Deviation]:
        """Departures from the task. Their seconds are filled in later."""


@dataclass(frozen=True, eq=False)
class FinishedDecoding:
    """The `Decoding` of a method that finds everything in one go."""

    actions: Sequence[str]
    spans: Sequence[Segment]
    probabilities: Floats
    deviations: Sequence[Deviation] = ()

    @property
    def length(self) -> int:
        """The number of frames."""
        return len(self.probabilities)


class Segmentation:
    """The steps of one whole recording, as every method gives them. Get one from `Model.parse`.

    Frames and seconds are the recording's own, whatever the model's rate. Each result is computed
    on first use.

    Attributes
    ----------
    actions : tuple of str
        The order of all probabilities.
    length : int
        The recording's number of frames, T.
    clock : Clock
        The link between its frames and its seconds.

    See Also
    --------
    ModelParse : What the default method and SIN give, which also answers posterior queries.
    """

    def __init__(self, decoding: Decoding, clock: Clock, length: int | None = None) -> None:
        self.actions = tuple(decoding.actions)
        self.clock = clock
        self.length = decoding.length if length is None else length
        self.find_cycles: Callable[..., list[Cycle]] = CycleFinder().find
        self._decoding = decoding
        self._measured = np.ones(self.length, bool)

    def set_measured(self, measured: Bools) -> None:
        """Say which frames had a value. `Model.parse` does, and no step is observed without one.

        Parameters
        ----------
        measured : (frames,) bool array
            At any rate, over the whole recording.
        """
        if len(measured) != self.length:
            measured = measured[np.arange(self.length) * len(measured) // self.length]
        self._measured = measured

    @cached_property
    def segments(self) -> list[TimedSegment]:
        """The steps in order, with background, so that they cover the recording.

        A step's confidence is the mean of `frame_confidence` over its frames.
        """
        return [
            self.clock.timed(span, self._confidence(span).mean(), self._is_observed(span))
            for span in self.spans
        ]

    @cached_property
    def spans(self) -> list[Segment]:
        """The same steps as plain `(label, start, end)`, without seconds or confidences."""
        return self._own_spans(self._decoding.spans)

    @cached_property
    def frame_probabilities(self) -> Floats:
        """(T, actions): each action's probability. What a row lacks of 1 is that of `?`."""
        return self._own_frames(self._probabilities)

    @cached_property
    def deviations(self) -> list[Deviation]:
        """Where the steps depart from the task, in order of time.

        Only the default method reports any. It leaves out those that less than a third of the
        posterior shares.
        """
        return [self._own_deviation(deviation) for deviation in self._decoding.deviations]

    @cached_property
    def cycles(self) -> list[Cycle]:
        """Each run through the task, in order of time, with its verdict."""
        return self.find_cycles(self.segments, self.deviations)

    @property
    def notices(self) -> list[str]:
        """What to know about the signal: that it was rescaled, or why it is unfamiliar."""
        return []

    def chances(self, label: str, start: int, end: int) -> Floats:
        """The probability of one label over a stretch of frames.

        Parameters
        ----------
        label : str
            An action, or `?` for a step that the model has never seen.
        start, end : int
            The frames `[start, end)`.

        Returns
        -------
        (end - start,) array
        """
        # Only the cells that it touches are spread over their frames.
        start, end, _ = slice(start, end).indices(self.length)
        first, last = self._boundaries.searchsorted([start + 1, end])
        cells = self._probabilities[first - 1 : last]
        if label in self.actions:
            chances = cells[:, self.actions.index(label)]
        else:
            chances = (1 - cells.sum(axis=1)).clip(0)
        return np.repeat(chances, np.diff(self._boundaries[first - 1 : last + 1].clip(start, end)))

    def frame_confidence(self) -> Floats:
        """How sure each frame's label is.

        Returns
        -------
        (T,) array
            The probability of the label that `segments` gives the frame. The default method lowers
            it by as much as its held-out parses were too sure, and more with few examples.
        """
        return np.concatenate([self._confidence(span) for span in self.spans]).clip(0, 1)

    def frame_labels(self) -> list[str]:
        """The steps, frame by frame.

        Returns
        -------
        list of T str
        """
        return to_frame_labels(self.spans, self.length)

    def to_json(self) -> dict[str, Any]:
        """The form that the command line writes.

        Returns
        -------
        dict
            `frames`, `rate`, `segments`, `deviations`, `cycles` and `notices`, as JSON values.
        """
        return {
            "frames": self.length,
            "rate": self.clock.rate,
            "segments": [segment.to_json() for segment in self.segments],
            "deviations": [deviation.to_json() for deviation in self.deviations],
            "cycles": [cycle.to_json() for cycle in self.cycles],
            "notices": self.notices,
        }

    def to_dataframe(self) -> pd.DataFrame:
        """The steps as a table.

        Returns
        -------
        pandas.DataFrame
            One row per step: `start` and `end` in seconds, `start_frame`, `end_frame`, `label`,
            `confidence` and `observed`.
        """
        import pandas as pd

        return pd.DataFrame([segment.to_json() for segment in self.segments])

    def _repr_html_(self) -> str:
        return display.html("parse", self)

    def _confidence(self, span: Segment) -> Floats:
        return self.chances(*span)

    def _is_observed(self, span: Segment) -> bool:
        return bool(self._measured[span.start : span.end].any())

    @cached_property
    def _probabilities(self) -> Floats:
        return self._decoding.probabilities

    @cached_property
    def _boundaries(self) -> Ints:
        """The recording's own boundary for each of the model's."""
        return np.linspace(0, self.length, self._decoding.length + 1).round().astype(np.int64)

    @property
    def _is_frame_for_frame(self) -> bool:
        return self._decoding.length == self.length and bool(np.diff(self._boundaries).all())

    def _own_spans(self, spans: Iterable[Segment]) -> list[Segment]:
        own = self._boundaries
        moved = (Segment(label, int(own[start]), int(own[end])) for label, start, end in spans)
        return [span for span in moved if span.end > span.start]

    def _own_deviation(self, deviation: Deviation) -> Deviation:
        start, end = self._boundaries[[deviation.start, deviation.end]].tolist()
        start_time, end_time = self.clock.seconds(start), self.clock.seconds(end)
        return replace(deviation, start=start, end=end, start_time=start_time, end_time=end_time)

    def _own_frames(self, rows: np.ndarray) -> np.ndarray:
        if self._is_frame_for_frame:
            return rows
        return np.repeat(rows, np.diff(self._boundaries), axis=0)

    def _own_boundaries(self, rows: Floats) -> Floats:
        if self._is_frame_for_frame:
            return rows
        moved = np.zeros((self.length + 1, *rows.shape[1:]))
        np.add.at(moved, self._boundaries, rows)
        return moved
