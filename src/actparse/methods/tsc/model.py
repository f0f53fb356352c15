"""Transition state clustering as a model."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.segments import Segment, to_segments
from actparse.inference.online.history import FrameEstimate
from actparse.methods.tsc.clusters import TransitionClusters, forward_fill
from actparse.model.base import Model
from actparse.model.live.tracker import ModelTracker
from actparse.model.schema import Schema
from actparse.model.segmentation import FinishedDecoding, Segmentation
from actparse.storage import Stored, require_shape, restore, store


@dataclass(frozen=True, eq=False)
class NamedClusters:
    """Segment clusters, and what the training labels say about them."""

    clusters: TransitionClusters
    overlaps: Floats  # (segment clusters, actions): the share of its frames with each label
    lengths: Floats  # each action's mean length in frames, which gives a tracker's progress


class TscModel(Model):
    """Transition state clustering. Get one from `fit(recordings, method="tsc")`.

    `TscOptions` describes its options. It has no grammar, durations or forecasts.

    Attributes
    ----------
    named : NamedClusters
        The clusters, and how much each overlaps each action.
    """

    method = "tsc"

    def __init__(self, schema: Schema, named: NamedClusters) -> None:
        super().__init__(schema)
        require_shape(named.clusters.space.centre, (len(schema.channels),), "channels")
        require_shape(named.overlaps, (len(named.clusters), len(schema.actions)), "overlaps")
        require_shape(named.lengths, (len(schema.actions),), "lengths")
        self.named = named

    def summary(self) -> str:
        """The label of each segment cluster, as plain text."""
        names = ", ".join(self.actions[action] for action in self.named.overlaps.argmax(axis=1))
        return f"{super().summary()}\nSegment clusters after pruning: {names}."

    def track(self) -> ModelTracker:
        """A tracker that takes one frame at a time.

        Returns
        -------
        ModelTracker
            Clustering a frame needs no later one, so its labels are those of `parse`.
        """
        return ModelTracker(self.schema, partial(_ClusterEstimator, self))

    def to_stored(self) -> Stored:
        """Everything learned."""
        return store(self.named)

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        return cls(schema, restore(NamedClusters, stored))

    def _parse(self, recording: Recording, clock: Clock, length: int) -> Segmentation:
        probabilities = self.named.overlaps[self.named.clusters.segment_clusters(recording.values)]
        spans = to_segments(self.actions[action] for action in probabilities.argmax(axis=1))
        decoding = FinishedDecoding(self.actions, spans, probabilities)
        return Segmentation(decoding, clock, length)


class _ClusterEstimator:
    def __init__(self, model: TscModel) -> None:
        self.model = model
        clusters = self.model.named.clusters
        self._recent: deque[Floats] = deque(maxlen=clusters.space.window + 1)
        self._seen = self._cluster = self._began = 0
        self._action = -1

    def update(self, values: Floats) -> FrameEstimate:
        model, clusters = self.model, self.model.named.clusters
        before = self._recent[-1] if self._recent else clusters.space.centre
        self._recent.append(forward_fill(values[None], before)[0])
        self._seen += 1
        opened = clusters.opened(np.array(self._recent), self._seen - len(self._recent))
        self._cluster = int(opened[-1]) or self._cluster
        action, steps = int(model.named.overlaps[self._cluster].argmax()), None
        if action != self._action:
            self._action, self._began = action, self._seen - 1
            steps = [Segment(model.actions[action], self._began, self._seen)]
        done = min(float((self._seen - self._began) / model.named.lengths[action]), 1.0)
        return FrameEstimate(
            model.actions[action], model.named.overlaps[self._cluster].copy(), done, steps
        )
