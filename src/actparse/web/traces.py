"""The curves under a timeline, at one byte a sample. `traces.js` unpacks them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from actparse import web
from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.recording import Recording
from actparse.data.segments import Segment

if TYPE_CHECKING:
    from actparse.model.segmentation import Segmentation

MAX_CHANNELS = 8
MAX_BYTES = 6_000_000

_MISSING = 255
_SAMPLED_FRAMES = 20_000


class Curve(NamedTuple):
    """What a trace's bytes mean: 0 and 254 are the ends of `range`, or they number `classes`."""

    name: str
    range: tuple[float, float] = (0.0, 254.0)
    classes: Sequence[str] | None = None


_CONFIDENCE = Curve("Confidence", (0.0, 1.0))


@dataclass(frozen=True, eq=False)
class Traces:
    """Curves over a recording: their extremes over every `stride` frames, as (curves, samples)."""

    curves: Sequence[Curve]
    low: NDArray[np.uint8]
    high: NDArray[np.uint8]
    stride: int = 1

    @classmethod
    def of_signal(
        cls, recording: Recording, steps: Sequence[Segment] = (), actions: Collection[str] = ()
    ) -> Traces:
        """A recording's channels; of many, those that tell apart the `steps` that cover it.

        Channels named after `actions` are another model's output, and its top class comes first.
        """
        values, names = recording.values, list(map(str, recording.channels))
        curves, columns = [], []
        if 1 < len(names) < _MISSING and set(names) <= set(actions):
            curves.append(Curve("Input", classes=names))
            columns.append(np.where(np.isnan(values).any(axis=1), np.nan, values.argmax(axis=1)))
        if not (curves and recording.categorical):
            for index in _discriminative_channels(values, steps):
                curves.append(Curve(names[index], _usual_range(values[:, index])))
                columns.append(values[:, index])
        return cls._of(curves, columns)

    @classmethod
    def of_parse(cls, parse: Segmentation, confidence: Floats) -> Traces:
        """Each frame's `confidence`, its next likeliest action, and that one's probability."""
        chances = parse.frame_probabilities
        second, chance = np.zeros(parse.length, np.int64), np.zeros(parse.length)
        for label, start, end in parse.spans:
            others = chances[start:end] * [action != label for action in parse.actions]
            second[start:end], chance[start:end] = others.argmax(axis=1), others.max(axis=1)
        named = np.argsort(-np.bincount(second, chance), kind="stable")[:_MISSING]
        numbers = np.full(len(parse.actions), np.nan)
        numbers[named] = np.arange(len(named))
        curves = [
            _CONFIDENCE,
            Curve("Runner-up", classes=[parse.actions[index] for index in named]),
            Curve("Its probability", (0.0, 1.0)),
        ]
        return cls._of(curves, [confidence, np.where(chance > 0, numbers[second], np.nan), chance])

    @classmethod
    def of_confidence(cls, confidence: Floats) -> Traces:
        """The first curve of `of_parse` alone."""
        return cls._of([_CONFIDENCE], [confidence])

    @classmethod
    def _of(cls, curves: Sequence[Curve], columns: Sequence[Floats]) -> Traces:
        pairs = zip(columns, curves, strict=True)
        levels = np.stack([_quantise(column, *curve.range) for column, curve in pairs])
        return cls(curves, levels, levels).within(MAX_BYTES)

    @property
    def size(self) -> int:
        """The bytes that they take in a page."""
        return len(self._packed)

    def within(self, size: float) -> Traces:
        """These traces in at most `size` bytes, or else in one sample."""
        if self.size <= size or self.low.shape[1] == 1:
            return self
        doubling = 2 if self.stride == 1 else 1
        return self.thinned(math.ceil(doubling * self.size / size)).within(size)

    def thinned(self, factor: int) -> Traces:
        """With every `factor` samples as one. That keeps every peak, and the first of classes."""
        firsts = np.arange(0, self.low.shape[1], factor)
        low = np.minimum.reduceat(self.low, firsts, axis=1)
        # Adding 1 wraps the missing value round to 0, where it loses to every other.
        high = np.maximum.reduceat(self.high + np.uint8(1), firsts, axis=1) - np.uint8(1)
        named = [index for index, curve in enumerate(self.curves) if curve.classes]
        low[named] = high[named] = self.low[named][:, firsts]
        return replace(self, low=low, high=high, stride=self.stride * factor)

    def to_json(self) -> dict[str, Any]:
        """`samples` is `low`, and then `high` if it differs, packed."""
        return {
            "curves": [curve._asdict() for curve in self.curves],
            "stride": self.stride,
            "count": self.low.shape[1],
            "samples": self._packed,
        }

    @cached_property
    def _packed(self) -> str:
        samples = self.low.tobytes() + (self.high.tobytes() if self.stride > 1 else b"")
        return web.packed(samples)


def _discriminative_channels(values: Floats, steps: Sequence[Segment]) -> list[int]:
    """The channels with the largest share of their variance between actions."""
    if values.shape[1] <= MAX_CHANNELS or not steps:
        return list(range(min(values.shape[1], MAX_CHANNELS)))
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
