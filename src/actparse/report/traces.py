"""The curves under a report's timeline, at one byte a sample."""

from __future__ import annotations

import base64
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from actparse.arrays import Floats
from actparse.data.recording import Recording
from actparse.data.segments import Segment

if TYPE_CHECKING:
    from actparse.model.segmentation import Segmentation

MAX_CHANNELS = 8
# For all traces of a report. Even if nothing compresses, they take 6 MB of the file.
MAX_BYTES = 4_500_000

_MISSING = 255
_SAMPLED_FRAMES = 20_000


@dataclass(frozen=True, eq=False)
class Traces:
    """The confidence, then some channels: their extremes over every `stride` frames.

    `low` and `high` are (traces, samples). 0 and 254 are the ends of a trace's range. If the
    channels are another model's `classes`, a last trace holds the number of the top one.
    """

    channels: Sequence[str]
    ranges: Sequence[tuple[float, float]]
    low: NDArray[np.uint8]
    high: NDArray[np.uint8]
    classes: Sequence[str] = ()
    stride: int = 1

    @classmethod
    def of(cls, recording: Recording, parse: Segmentation, confidence: Floats) -> Traces:
        """The traces of a parsed recording. Of many channels, those that tell its steps apart."""
        values, names = recording.values, list(map(str, recording.channels))
        are_classes = 1 < len(names) < _MISSING and set(names) <= set(parse.actions)
        only_labels = are_classes and recording.categorical
        chosen = [] if only_labels else _discriminative_channels(values, parse.spans)
        columns = [confidence, *(values[:, index] for index in chosen)]
        ranges = [(0.0, 1.0), *map(_usual_range, columns[1:])]
        if are_classes:
            columns.append(np.where(np.isnan(values).any(axis=1), np.nan, values.argmax(axis=1)))
            ranges.append((0.0, 254.0))
        levels = np.stack([_quantise(c, *ends) for c, ends in zip(columns, ranges, strict=True)])
        shown, classes = [names[index] for index in chosen], names if are_classes else ()
        return cls(shown, ranges, levels, levels, classes).within(MAX_BYTES)

    @property
    def size(self) -> int:
        """Bytes before compression."""
        return self.low.size * (1 if self.stride == 1 else 2)

    def within(self, size: float) -> Traces:
        """These traces in about `size` bytes. Merging samples keeps every peak."""
        if self.size <= size:
            return self
        factor = math.ceil(2 * self.low.size / size)
        firsts = np.arange(0, self.low.shape[1], factor)
        low = np.minimum.reduceat(self.low, firsts, axis=1)
        # Adding 1 wraps the missing value round to 0, where it loses to every other.
        high = np.maximum.reduceat(self.high + np.uint8(1), firsts, axis=1) - np.uint8(1)
        return replace(self, low=low, high=high, stride=self.stride * factor)

    def to_json(self) -> dict[str, Any]:
        """`samples` is `low`, and then `high` if it differs, deflated and in Base64."""
        samples = self.low.tobytes() + (self.high.tobytes() if self.stride > 1 else b"")
        return {
            "channels": self.channels,
            "classes": self.classes,
            "ranges": self.ranges,
            "stride": self.stride,
            "count": self.low.shape[1],
            "samples": base64.b64encode(zlib.compress(samples, 1)).decode(),
        }


def _discriminative_channels(values: Floats, steps: Sequence[Segment]) -> list[int]:
    """The channels with the largest share of their variance between actions."""
    if values.shape[1] <= MAX_CHANNELS:
        return list(range(values.shape[1]))
    every = math.ceil(len(values) / _SAMPLED_FRAMES)
    sample = np.ma.masked_invalid(values[::every])
    centred = (sample - sample.mean(axis=0)).filled(0.0)
    _, actions = np.unique([step.label for step in steps], return_inverse=True)
    action_at = np.repeat(actions, [step.end - step.start for step in steps])[::every]
    groups = (centred[action_at == action] for action in np.unique(action_at))
    between = sum(group.sum(axis=0) ** 2 / len(group) for group in groups)
    share = between / np.maximum((centred**2).sum(axis=0), np.finfo(float).tiny)
    return sorted(np.argsort(-share, kind="stable")[:MAX_CHANNELS].tolist())


def _usual_range(column: Floats) -> tuple[float, float]:
    """A range that a few wild samples do not stretch."""
    known = column[np.isfinite(column)]
    if not known.size:
        return 0.0, 1.0
    low, high = np.quantile(known, [0.001, 0.999])
    low, high = max(low - (high - low) / 4, known.min()), min(high + (high - low) / 4, known.max())
    return (float(low), float(high)) if high > low else (float(known.min()), float(known.max()))


def _quantise(column: Floats, low: float, high: float) -> NDArray[np.uint8]:
    shares = np.clip((column - low) / (high - low or 1.0), 0, 1)
    return np.where(np.isnan(column), _MISSING, np.rint(shares * 254)).astype(np.uint8)
