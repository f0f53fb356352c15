"""Labelled stretches of frames, and their equivalent as one label per frame."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from actparse.arrays import Ints
from actparse.data.runs import equal_runs

BACKGROUND = "background"
UNKNOWN = "?"


class Segment(NamedTuple):
    """One step, or a stretch of background: `label` on the frames `[start, end)`.

    Attributes
    ----------
    label : str
        An action, `background`, or `?` for unknown.
    start, end : int
        The first frame, counted from 0, and the one after the last.
    """

    label: str
    start: int
    end: int


class TimedSegment(Segment):
    """A segment that also has its seconds and a confidence.

    It unpacks and compares as the plain `(label, start, end)`.

    Parameters
    ----------
    label : str
        An action, `background`, or `?` for unknown.
    start, end : int
        The first frame, and the one after the last.
    start_time, end_time : float
        The same in seconds on the user's clock, or in frames where there is no rate.
    confidence : float
        From 0 to 1. In a parse, the mean probability that these frames have this label.
    observed : bool
        Whether the signal shows the step. It is False where only order and lengths put it there.
    """

    start_time: float
    end_time: float
    confidence: float
    observed: bool

    def __new__(
        cls,
        label: str,
        start: int,
        end: int,
        start_time: float,
        end_time: float,
        confidence: float = 1.0,
        observed: bool = True,
    ) -> Self:
        self = super().__new__(cls, label, int(start), int(end))
        self.start_time = float(start_time)
        self.end_time = float(end_time)
        self.confidence = float(confidence)
        self.observed = bool(observed)
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (*self, self.start_time, self.end_time, self.confidence, self.observed)

    def __repr__(self) -> str:
        return (
            f"TimedSegment({self.label!r}, {self.start}, {self.end}, "
            f"start_time={self.start_time:.3f}, end_time={self.end_time:.3f}, "
            f"confidence={self.confidence:.3f}, observed={self.observed})"
        )

    def to_json(self) -> dict[str, Any]:
        """The same fields as a row of a native label file."""
        return {
            "start": self.start_time,
            "end": self.end_time,
            "start_frame": self.start,
            "end_frame": self.end,
            "label": self.label,
            "confidence": self.confidence,
            "observed": self.observed,
        }


def to_frame_labels(segments: Iterable[Segment], length: int) -> list[str]:
    """One label for each of `length` frames. Gaps are background."""
    labels = [BACKGROUND] * length
    for label, start, end in segments:
        labels[start:end] = [label] * (min(end, length) - start)
    return labels


def to_segments(labels: Iterable[str]) -> list[Segment]:
    """The runs of equal labels."""
    values = np.fromiter(labels, dtype=object)
    return [Segment(str(values[start]), start, end) for start, end in equal_runs(values).tolist()]


def fill_gaps(segments: Iterable[Segment], length: int) -> list[Segment]:
    """Ordered segments with background between them, so that they cover `length` frames."""
    filled, reached = [], 0
    for segment in segments:
        if segment.start > reached:
            filled.append(Segment(BACKGROUND, reached, segment.start))
        filled.append(segment)
        reached = segment.end
    if reached < length:
        filled.append(Segment(BACKGROUND, reached, length))
    return filled


def resampled_labels(labels: Sequence[Segment], sources: Ints) -> list[Segment]:
    """The labels of new frames, each of which takes the old frame in the rising `sources`."""
    ends = np.searchsorted(sources, [segment.end for segment in labels]).tolist()
    spans = zip(labels, [0, *ends], ends, strict=False)
    return [Segment(old.label, start, end) for old, start, end in spans if end > start]
