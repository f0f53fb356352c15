"""Transition state clustering as a model: labels serve only to name its segment clusters."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment, to_segments
from actparse.errors import UsageError
from actparse.grammar import Grammar
from actparse.methods import signals
from actparse.methods.options import read_options
from actparse.methods.results import Found
from actparse.methods.tsc.transitions import Transitions, TscOptions, hold
from actparse.model.base import Model
from actparse.model.live.tracker import FrameEstimate, ModelTracker
from actparse.model.schema import Schema
from actparse.storage import Stored


class TscModel(Model):
    """`overlaps` is (segment clusters, actions): the share of training frames with each label.

    `lengths` is each action's mean length, which gives a tracker's progress.
    """

    method = "tsc"

    def __init__(
        self, schema: Schema, transitions: Transitions, overlaps: Floats, lengths: Floats
    ) -> None:
        super().__init__(schema)
        if overlaps.shape != (len(transitions), len(schema.actions)):
            raise ValueError("the overlaps do not fit the clusters and actions")
        self.transitions, self.overlaps, self.lengths = transitions, overlaps, lengths

    def summary(self) -> str:
        """The clusters' labels."""
        names = ", ".join(self.actions[action] for action in self.overlaps.argmax(axis=1))
        return f"{super().summary()}\nSegment clusters after pruning: {names}."

    def track(self) -> ModelTracker:
        """A tracker. Clustering a frame needs no later one, so it agrees with `parse`."""
        return _Tracker(self)

    @classmethod
    def train(
        cls,
        recordings: Sequence[Recording],
        schema: Schema,
        grammar: Grammar | None,
        **options: Any,
    ) -> Self:
        """See `TscOptions`."""
        chosen = read_options(TscOptions, cls.method, options)
        if grammar is not None:
            raise UsageError("The method tsc cannot use a grammar. Leave it out.")
        components = chosen.components or len(schema.actions)
        transitions = Transitions.learn([r.values for r in recordings], components, chosen)
        counts = np.zeros((len(transitions), len(schema.actions)))
        counts[:, schema.actions.index(BACKGROUND)] = 1e-6
        clusters = [transitions.segment_clusters(recording.values) for recording in recordings]
        lengths = np.ones(len(schema.actions))
        for action, spans in signals.examples(recordings).items():
            column = schema.actions.index(action)
            covered = np.concatenate([clusters[n][start:end] for n, start, end in spans])
            counts[:, column] += np.bincount(covered, minlength=len(transitions))
            lengths[column] = len(covered) / len(spans)
        return cls(schema, transitions, counts / counts.sum(axis=1, keepdims=True), lengths)

    def to_stored(self) -> Stored:
        """Everything learned."""
        transitions = self.transitions.to_stored()
        return {"transitions": transitions, "overlaps": self.overlaps, "lengths": self.lengths}

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        transitions = Transitions.from_stored(stored["transitions"])
        if (len(transitions.centre), *stored["lengths"].shape) != (
            len(schema.channels),
            len(schema.actions),
        ):
            raise ValueError("the arrays do not fit the channels and actions")
        return cls(schema, transitions, stored["overlaps"], stored["lengths"])

    def _parse(self, recording: Recording, clock: Clock, length: int) -> Found:
        probabilities = self.overlaps[self.transitions.segment_clusters(recording.values)]
        spans = to_segments(self.actions[action] for action in probabilities.argmax(axis=1))
        return Found(self.actions, clock, length, spans, probabilities)


class _Tracker(ModelTracker):
    model: TscModel

    def _restart(self) -> None:
        transitions = self.model.transitions
        self._recent: deque[Floats] = deque(maxlen=transitions.window + 1)
        self._seen = self._cluster = self._began = 0
        self._action = -1

    def _step(self, values: Floats) -> FrameEstimate:
        model, transitions = self.model, self.model.transitions
        before = self._recent[-1] if self._recent else transitions.centre
        self._recent.append(hold(values[None], before)[0])
        self._seen += 1
        opened = transitions.openings(np.array(self._recent), self._seen - len(self._recent))
        self._cluster = int(opened[-1]) or self._cluster
        action, steps = int(model.overlaps[self._cluster].argmax()), None
        if action != self._action:
            self._action, self._began = action, self._seen - 1
            steps = [Segment(model.actions[action], self._began, self._seen)]
        done = min(float((self._seen - self._began) / model.lengths[action]), 1.0)
        return FrameEstimate(
            model.actions[action], model.overlaps[self._cluster].copy(), done, steps
        )
