"""The model and the tracker around a particle search."""

from __future__ import annotations

from abc import abstractmethod
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Self

import numpy as np

from actparse import progress
from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, Segment
from actparse.grammar import Grammar
from actparse.methods import signals
from actparse.methods.changepoints.classifiers import Borrowed
from actparse.methods.changepoints.learned import Learned
from actparse.methods.changepoints.network import Network
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.search import Path, Search
from actparse.methods.options import check_grammar, read_options
from actparse.methods.results import Found
from actparse.methods.signals import Idleness
from actparse.model.base import Model
from actparse.model.live.tracker import FrameEstimate, ModelTracker
from actparse.model.schema import Schema
from actparse.storage import Stored

_REPORT_EVERY = 1024


class ChangepointModel(Model):
    """Parsing a whole recording is tracking it, and then taking the final segments."""

    def __init__(
        self,
        schema: Schema,
        grammar: Grammar,
        idleness: Idleness,
        learned: Learned,
        options: SearchOptions,
    ) -> None:
        super().__init__(schema)
        self._grammar, self._idleness = grammar, idleness
        self.learned, self.options = learned, options
        self.network = Network(grammar.graph, schema.actions, idleness, options.future)

    @property
    def grammar(self) -> Grammar:
        """The task network."""
        return self._grammar

    @property
    def durations(self) -> Mapping[str, Duration]:
        """The paper's g."""
        return dict(zip(self.actions, self.learned.durations, strict=True))

    @property
    def detector(self) -> Any:
        """A user's own classifier, fitted, for `actparse.load`. None with the built-in one."""
        classifier = self.learned.classifier
        return classifier.estimator if isinstance(classifier, Borrowed) else None

    def summary(self) -> str:
        """The task network and the threshold."""
        learned = self.learned
        return (
            f"{super().summary()}\n{sum(learned.bins)} sub-classifiers, and a likelihood "
            f"threshold of {learned.threshold:.2f}.\n\n{self.grammar}"
        )

    @abstractmethod
    def search(self) -> Search:
        """A search that has seen nothing yet."""

    def track(self) -> ModelTracker:
        """A tracker whose `segments` are the backtracked, refined steps."""
        return _Tracker(self)

    @classmethod
    def train(
        cls,
        recordings: Sequence[Recording],
        schema: Schema,
        grammar: Grammar | None,
        **options: Any,
    ) -> Self:
        """See `SearchOptions`. `detector` is any classifier with scikit-learn's interface."""
        from actparse.grammar.induction import task_network

        detector = options.pop("detector", None)
        chosen = read_options(SearchOptions, cls.method, options)
        grammar = grammar or task_network(signals.step_sequences(recordings))
        check_grammar(grammar, recordings)
        learned = Learned.train(
            recordings, schema, bins=chosen.bins, threshold=chosen.threshold, detector=detector
        )
        return cls(schema, grammar, Idleness.learn(recordings), learned, chosen)

    def to_stored(self) -> Stored:
        """Everything but a user's own classifier."""
        return {
            "grammar": str(self.grammar),
            "idleness": list(self._idleness),
            "learned": self.learned.to_stored(),
            "options": asdict(self.options),
        }

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        return cls(
            schema,
            Grammar.from_text(stored["grammar"]),
            Idleness(*stored["idleness"]),
            Learned.from_stored(stored["learned"], schema, detector),
            SearchOptions(**stored["options"]),
        )

    def segments_of(self, path: Sequence[tuple[int, int]], end: int) -> list[Segment]:
        """A path's steps, the last one lasting until `end`."""
        ends = [*(start for _, start in path[1:]), end]
        return [
            Segment(self.actions[self.network.action[place]], start, stop)
            for (place, start), stop in zip(path, ends, strict=False)
            if stop > start
        ]

    def _parse(self, recording: Recording, clock: Clock, length: int) -> Found:
        search, frames = self.search(), len(recording)
        probabilities = np.empty((frames, len(self.actions)))
        whole: list[tuple[int, int]] = [(self.network.start, 0)]
        latest: Path = ()
        for frame, features in enumerate(self.learned.features.of_recording(recording.values)):
            search.update(features)
            probabilities[frame] = search.probabilities
            if frame == frames - 1:
                search.finish()
            if search.latest() != latest:
                _splice(whole, latest := search.latest())
            if frame % _REPORT_EVERY == 0 or frame == frames - 1:
                progress.report("Parsing", frame + 1, frames)
        return Found(self.actions, clock, length, self.segments_of(whole, frames), probabilities)


def _splice(whole: list[tuple[int, int]], latest: Path) -> None:
    """Replace the end of `whole`."""
    while whole and whole[-1][1] >= latest[0][1]:
        whole.pop()
    whole.extend(latest[1:] if whole and whole[-1][0] == latest[0][0] else latest)


class _Tracker(ModelTracker):
    model: ChangepointModel

    def _restart(self) -> None:
        model = self.model
        self._search = model.search()
        lag = model.learned.features.lag
        self._recent = deque([np.full((1, len(model.channels)), np.nan)] * lag, maxlen=lag)
        self._path: Path | None = None

    def _step(self, values: Floats) -> FrameEstimate:
        model, search, frame = self.model, self._search, values[None].copy()
        search.update(model.learned.features.of_frames(frame, self._recent[0])[0])
        self._recent.append(frame)
        now, path = search.window.now, search.latest() or ((model.network.start, 0),)
        place, start = path[-1]
        action = model.network.action[place]
        steps = None if path == self._path else model.segments_of(path, now)
        self._path, name = path, model.actions[action]
        done = 0.0 if name == BACKGROUND else min((now - start) / search.expected[action], 1.0)
        return FrameEstimate(name, search.probabilities.copy(), float(done), steps)
