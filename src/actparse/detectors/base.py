"""What `fit` needs of a detector, and the weights that it tunes for one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.segments import UNKNOWN, Segment
from actparse.data.step_scores import StepScores


@dataclass(frozen=True)
class Weights:
    """How far a detector's raw log ratios are believed.

    `frames` and `starts` multiply those scores. `background` is added to each raw frame score of
    background, and `step` to each weighted start score: below 0 it discourages short steps.
    """

    frames: float = 1.0
    starts: float = 1.0
    background: float = 0.0
    step: float = 0.0

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Weights:
        """The inverse of `dataclasses.asdict`."""
        numbers = {name: float(value) for name, value in stored.items()}
        if not all(abs(number) < 1e6 for number in numbers.values()):
            raise ValueError("the detector has unsound weights")
        return cls(**numbers)

    def apply(self, raw: StepScores, background: int) -> StepScores:
        """Weighted scores. `background` is that action's column."""
        frames = raw.frames * np.float32(self.frames)
        frames[:, background] += self.frames * self.background
        starts = np.full(frames.shape[:2], self.step, np.float32)
        if raw.starts is not None:
            starts += self.starts * raw.starts
        ends = None if raw.ends is None else self.starts * raw.ends
        return replace(raw, frames=frames, starts=starts, ends=ends)


UNWEIGHTED = Weights()


class Stream(Protocol):
    """A live detector's memory of the frames so far."""

    def update(self, frame: Floats) -> StepScores:
        """The scores of one more frame, which is (channels,)."""

    def snapshot(self) -> dict[str, Any]:
        """The state, as JSON values and arrays."""

    def restore(self, stored: Mapping[str, Any]) -> None:
        """Go on from a stored state."""


class Detector(Protocol):
    """Scores whole recordings."""

    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) values."""

    def weighted(self, weights: Weights) -> Any:
        """This detector with other weights."""

    def to_stored(self) -> dict[str, Any]:
        """Everything learned, as JSON values and arrays."""


class LiveDetector(Detector, Protocol):
    """A detector that never looks ahead, so that a stream gives the rows of `scores`."""

    def stream(self) -> Stream:
        """A stream that has seen nothing yet."""


class Learned(NamedTuple):
    """A detector, and what its weights are tuned on.

    `held_out[i]` has unweighted scores for frames 0, `stride`, 2 `stride`... of training
    recording `i`, made without those frames' labels. Tuning starts from `weights`, and
    takes one of the `rivals` instead, which have the same stride, if it does better. `knobs`
    limits which of the weights are tuned.
    """

    detector: Any
    held_out: Sequence[StepScores]
    weights: Weights
    stride: int = 1
    rivals: Sequence[Learned] = ()
    knobs: Sequence[str] = ()


def frame_actions(labels: Sequence[Segment], actions: Sequence[str]) -> Ints:
    """Each frame's place in `actions`, or -1 where it is unknown. `labels` cover the recording."""
    places = {action: place for place, action in enumerate(actions)} | {UNKNOWN: -1}
    lengths = [segment.end - segment.start for segment in labels]
    return np.repeat([places[segment.label] for segment in labels], lengths)
