"""What the particle searches learn from labelled recordings."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from actparse import progress
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.durations import MAX_TABLE, Duration
from actparse.data.recording import Recording
from actparse.errors import LimitError, UsageError
from actparse.methods import signals
from actparse.methods.changepoints.classifiers import (
    Borrowed,
    Classifier,
    Raptor,
    pool,
    running_totals,
)
from actparse.methods.changepoints.features import Features
from actparse.model.schema import Schema
from actparse.storage import Stored

_LAGS_PER_STEP = 15
_REFUSED_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Learned:
    """Arrays and lists follow the schema's actions. An action without examples has no parts."""

    features: Features
    classifier: Classifier
    offsets: Ints  # action `a` has the sub-classifiers `offsets[a]:offsets[a + 1]`
    durations: Sequence[Duration]  # the paper's g
    lengths: Floats  # the median length of each action
    lifetimes: Floats  # how long a particle may live
    threshold: float  # the paper's phi

    def __post_init__(self) -> None:
        sizes = {len(self.durations), len(self.lengths), len(self.lifetimes), len(self.bins)}
        ordered = (self.bins <= self.lengths) & (self.lengths <= self.lifetimes)
        if len(sizes) > 1 or self.offsets[0] or min(self.bins) < 0 or not ordered.all():
            raise ValueError("the actions' bins and lengths do not fit together")
        if not (self.lifetimes.max() <= MAX_TABLE and 1 <= self.features.lag <= MAX_TABLE):
            raise LimitError(f"A step may last at most {MAX_TABLE:,} frames. Use a lower rate.")

    @classmethod
    def train(
        cls,
        recordings: Sequence[Recording],
        schema: Schema,
        *,
        bins: int,
        threshold: float | None,
        detector: Any,
    ) -> Learned:
        """`threshold` is calibrated if it is None."""
        usual = signals.usual_length(recordings)
        recordings = signals.cut_background(recordings)
        found = signals.lengths_by_action(recordings)
        lengths = [found.get(action, np.array([usual])) for action in schema.actions]
        medians = np.array([np.median(row) for row in lengths])
        counts = np.minimum(medians.astype(int), bins) * [name in found for name in schema.actions]
        features = Features(schema.channels, max(round(usual / _LAGS_PER_STEP), 1))
        offsets = np.append(0, counts.cumsum())

        rows = [features.of_recording(recording.values) for recording in recordings]
        spans = signals.examples(recordings)
        samples = [
            (action, rows[number][start:end])
            for action, name in enumerate(schema.actions)
            for number, start, end in spans.get(name, ())
        ]
        if threshold is None:
            threshold = _calibrate(samples, offsets, features, detector)
        progress.report("Learning sub-classifiers", 1, 2)
        classifier = _fit(samples, offsets, features, detector)
        progress.report("Learning sub-classifiers", 2, 2)
        return cls(
            features,
            classifier,
            offsets,
            [Duration.learn(row) for row in lengths],
            medians,
            np.array([row.max() + row.std() ** 0.5 for row in lengths]),
            threshold,
        )

    @cached_property
    def bins(self) -> list[int]:
        """The paper's B, for each action."""
        return np.diff(self.offsets).tolist()

    @cached_property
    def usual(self) -> float:
        """The length of a usual step."""
        return float(np.median(self.lengths))

    @cached_property
    def reach(self) -> int:
        """No particle covers more frames than this."""
        return 2 * int(self.lifetimes.max()) + 2

    @cached_property
    def log_ending(self) -> list[list[float]]:
        """By action and length: the log chance of lasting just that long."""
        return [duration.log_probabilities(self.reach + 1).tolist() for duration in self.durations]

    @cached_property
    def log_lasting(self) -> list[list[float]]:
        """By action and length: the log chance of lasting at least that long."""
        return [[0.0, *duration.log_survival(self.reach).tolist()] for duration in self.durations]

    def to_stored(self) -> Stored:
        """All but a user's own classifier."""
        classifier = self.classifier
        return {
            "lag": self.features.lag,
            "raptor": classifier.to_stored() if isinstance(classifier, Raptor) else None,
            "shares": classifier.shares if isinstance(classifier, Borrowed) else None,
            "offsets": self.offsets,
            "durations": [[duration.table, duration.decay] for duration in self.durations],
            "lengths": self.lengths,
            "lifetimes": self.lifetimes,
            "threshold": self.threshold,
        }

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any) -> Learned:
        """The inverse of `to_stored`."""
        if stored["raptor"] is None and detector is None:
            raise UsageError(
                "This model was fitted with your own classifier, which its file does not hold. "
                "Pass the fitted classifier: actparse.load(path, detector=...)."
            )
        features = Features(schema.channels, int(stored["lag"]))
        if len(stored["lengths"]) != len(schema.actions):
            raise ValueError("the lengths do not fit the actions")
        return cls(
            features,
            Borrowed(detector, stored["shares"])
            if stored["raptor"] is None
            else Raptor.from_stored(stored["raptor"], features.edges),
            stored["offsets"].astype(np.int64),
            [Duration(table, decay) for table, decay in stored["durations"]],
            stored["lengths"],
            stored["lifetimes"],
            float(stored["threshold"]),
        )


def _fit(
    samples: Sequence[tuple[int, Floats]], offsets: Ints, features: Features, detector: Any
) -> Classifier:
    rows = np.concatenate([frames for _, frames in samples])
    bins = np.diff(offsets)
    parts = np.concatenate(
        [offsets[a] + np.arange(len(frames)) * bins[a] // len(frames) for a, frames in samples]
    )
    if detector is None:
        return Raptor.learn(rows, parts, offsets, features.edges)
    return Borrowed.learn(detector, rows, parts, int(offsets[-1]))


def _calibrate(
    samples: Sequence[tuple[int, Floats]], offsets: Ints, features: Features, detector: Any
) -> float:
    """The likelihood that nearly all held-out steps pass, at each bin of their course."""
    actions = np.array([action for action, _ in samples])
    rank = np.arange(len(actions)) - np.searchsorted(actions, actions)
    count = np.bincount(actions)[actions]
    held = rank >= count - (count + 1) // 3  # the last third, which keeps people apart best
    kept = [sample for sample, out in zip(samples, held, strict=True) if not out]
    judged = [sample for sample, out in zip(samples, held, strict=True) if out] or kept
    classifier = _fit(kept, offsets, features, copy.deepcopy(detector))
    passed = []
    for action, frames in judged:
        totals = running_totals(classifier.likelihoods(frames, *offsets[action : action + 2]))
        edges = np.arange(totals.shape[1] + 1) * len(frames) // totals.shape[1]
        sums = pool(np.diff(totals[edges], axis=0)).diagonal().cumsum()
        passed.append(sums / np.maximum(edges[1:], 1))
    return float(np.quantile(np.concatenate(passed), _REFUSED_SHARE))
