"""The model around a particle search."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from actparse import progress
from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.grammar import Grammar
from actparse.inference.online.history import FrameEstimate
from actparse.methods.changepoints.frame_buffer import FrameBuffer
from actparse.methods.changepoints.future_list import TaskNetwork
from actparse.methods.changepoints.parameters import ChangepointParameters
from actparse.methods.changepoints.search import ParticlePath, ParticleSearch
from actparse.model.base import Model
from actparse.model.live.tracker import ModelTracker
from actparse.model.schema import Schema
from actparse.model.segmentation import FinishedDecoding, Segmentation
from actparse.storage import Stored, require, restore, store

_REPORT_EVERY = 1024  # frames, which is a few times a second


class ChangepointModel(Model):
    """What FOSAPT's and CPD's models share. Parsing is tracking, and then taking the final steps.

    Attributes
    ----------
    detector : object or None
        A user's own classifier, fitted. Files do not hold it, so give it to `actparse.load`.
    parameters : ChangepointParameters
        The options, and all that was learned but the grammar.
    """

    def __init__(
        self, schema: Schema, grammar: Grammar, parameters: ChangepointParameters, detector: Any
    ) -> None:
        super().__init__(schema)
        sizes = len(parameters.actions), parameters.features.channel_count
        require(sizes == (len(schema.actions), len(schema.channels)), "actions or channels")
        self._grammar, self.parameters = grammar, parameters
        self._classifiers = parameters.sub_classifiers(detector)
        self.detector = detector if parameters.raptor is None else None
        self.network = TaskNetwork(
            grammar.graph, schema.actions, parameters.background, parameters.options.future
        )

    @property
    def grammar(self) -> Grammar:
        """The order of the steps, from which the future activity lists are drawn."""
        return self._grammar

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Each action's length in the model's frames: the paper's g."""
        return dict(zip(self.actions, self.parameters.actions.durations, strict=True))

    def summary(self) -> str:
        """The number of sub-classifiers, the threshold and the grammar, as plain text."""
        parameters = self.parameters
        return (
            f"{super().summary()}\n{sum(parameters.actions.bins)} sub-classifiers, and a "
            f"likelihood threshold of {parameters.options.threshold:.2f}.\n\n{self.grammar}"
        )

    @abstractmethod
    def search(self) -> ParticleSearch:
        """A search that has seen nothing yet."""

    def track(self) -> ModelTracker:
        """A tracker that takes one frame at a time.

        Returns
        -------
        ModelTracker
            Its states' `action` is the label as first given, and their `segments` are revised as
            the search goes on. It has no forecasts.
        """
        return ModelTracker(self.schema, partial(_SearchEstimator, self), finder=self._cycle_finder)

    def to_stored(self) -> Stored:
        """Everything but a user's own classifier."""
        return {"grammar": str(self.grammar), **store(self.parameters)}

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        parameters = restore(ChangepointParameters, stored)
        return cls(schema, Grammar.from_text(stored["grammar"]), parameters, detector)

    def _segments_of(self, path: Sequence[tuple[int, int]], end: int) -> list[Segment]:
        """A path's steps, the last one lasting until `end`."""
        ends = [*(start for _, start in path[1:]), end]
        return [
            Segment(self.actions[self.network.action[place]], start, stop)
            for (place, start), stop in zip(path, ends, strict=False)
            if stop > start
        ]

    def _new_buffer(self) -> FrameBuffer:
        parameters = self.parameters
        return FrameBuffer(parameters.actions, self._classifiers, parameters.features.edges[-1])

    def _parse(self, recording: Recording, clock: Clock, length: int) -> Segmentation:
        search, frames = self.search(), len(recording)
        probabilities = np.empty((frames, len(self.actions)))
        whole: list[tuple[int, int]] = [(self.network.start, 0)]
        latest: ParticlePath = ()
        for frame, features in enumerate(self.parameters.features.of_recording(recording.values)):
            search.update(features)
            probabilities[frame] = search.probabilities
            if frame == frames - 1:
                search.finish()
            if search.latest() != latest:
                _replace_end(whole, latest := search.latest())
            if frame % _REPORT_EVERY == 0 or frame == frames - 1:
                progress.report("Parsing", frame + 1, frames)
        decoding = FinishedDecoding(self.actions, self._segments_of(whole, frames), probabilities)
        return Segmentation(decoding, clock, length)


def _replace_end(whole: list[tuple[int, int]], latest: ParticlePath) -> None:
    while whole and whole[-1][1] >= latest[0][1]:
        whole.pop()
    whole.extend(latest[1:] if whole and whole[-1][0] == latest[0][0] else latest)


class _SearchEstimator:
    def __init__(self, model: ChangepointModel) -> None:
        self.model = model
        self._search = model.search()
        change_frames = model.parameters.features.change_frames
        self._recent = deque(
            [np.full((1, len(model.channels)), np.nan)] * change_frames, maxlen=change_frames
        )
        self._path: ParticlePath | None = None

    def update(self, values: Floats) -> FrameEstimate:
        model, search, frame = self.model, self._search, values[None].copy()
        search.update(model.parameters.features.of_frames(frame, self._recent[0])[0])
        self._recent.append(frame)
        now, path = search.frames.now, search.latest() or ((model.network.start, 0),)
        place, start = path[-1]
        action = model.network.action[place]
        steps = None if path == self._path else model._segments_of(path, now)
        self._path, name = path, model.actions[action]
        done = (
            0.0 if name == BACKGROUND else min((now - start) / search.expected_lengths[action], 1.0)
        )
        return FrameEstimate(name, search.probabilities.copy(), float(done), steps)
