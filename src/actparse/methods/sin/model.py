"""SIN as a model, offline and streaming."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import eq
from typing import Any, Self

import numpy as np

from actparse import progress
from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.durations import MAX_TABLE, Duration
from actparse.data.evidence import Evidence
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND
from actparse.errors import NoParseError
from actparse.grammar import Grammar
from actparse.grammar.tree import Action, Call, Choice
from actparse.inference.forecast import Forecast
from actparse.inference.parser import Parser
from actparse.methods import signals
from actparse.methods.options import check_grammar, read_options
from actparse.methods.signals import Idleness
from actparse.methods.sin import learning
from actparse.methods.sin.detector import Detector
from actparse.methods.sin.dummies import with_background
from actparse.methods.sin.parse import SinParse
from actparse.methods.sin.words import Words
from actparse.model.base import Model
from actparse.model.live.tracker import FrameEstimate, ModelTracker
from actparse.model.schema import Schema
from actparse.storage import Stored

_MOST_HELD_OUT = 4
_FAVOUR_INDUCED = 1.03  # it forecasts and reads better than transitions, so it wins a near tie
_RETOLD_STEPS = 16


class SinModel(Model):
    """`parser` and `evidence` are the two halves of `parse`, for experiments that change either."""

    method = "sin"

    def __init__(
        self,
        schema: Schema,
        grammar: Grammar,
        idleness: Idleness,
        durations: Mapping[str, Duration],
        detector: Detector,
    ) -> None:
        super().__init__(schema)
        self._grammar, self._idleness, self._durations = grammar, idleness, durations
        self.detector = detector
        self.parser = Parser(with_background(grammar.graph, idleness), durations)

    @property
    def grammar(self) -> Grammar:
        """The order of the steps, which every parse follows."""
        return self._grammar

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Truncated Gaussians."""
        return self._durations

    @property
    def activities(self) -> tuple[str, ...]:
        """The alternatives of the top rule, among which a parse classifies the recording."""
        top = next(iter(self.grammar.tree.values()))
        options = top.options if isinstance(top, Choice) else (top,)
        names = (option.name for option in options if isinstance(option, Action | Call))
        return tuple(name for name in dict.fromkeys(names) if name in self.parser.graph.members)

    def summary(self) -> str:
        """The detector and the grammar."""
        return f"{super().summary()}\nDetector: {self.detector.name}.\n\n{self.grammar}"

    def with_grammar(self, grammar: Grammar) -> SinModel:
        """The same detector and durations under another grammar of the model's actions."""
        return SinModel(self.schema, grammar, self._idleness, self.durations, self.detector)

    def evidence(self, values: Floats) -> Evidence:
        """The detector's scores for (frames, channels) at the model's rate."""
        return self.detector.evidence(values, self.actions)

    def track(self) -> SinTracker:
        """The streaming mode of section 5.3, at a constant cost per frame."""
        return SinTracker(self)

    @classmethod
    def train(
        cls,
        recordings: Sequence[Recording],
        schema: Schema,
        grammar: Grammar | None,
        **options: Any,
    ) -> Self:
        """See `SinOptions`. What they leave open is chosen on held-out recordings."""
        chosen = read_options(learning.SinOptions, cls.method, options)
        grammars = learning.grammar_learners(grammar, chosen)
        detectors = learning.detector_learners(recordings, schema.actions, chosen)
        if grammar is not None:
            check_grammar(grammar, recordings)

        def build(grammar: Grammar, detector: Detector, taught: Sequence[Recording]) -> Any:
            bounded = isinstance(detector, Words)
            durations = learning.learn_durations(taught, schema.actions, bounded=bounded)
            return cls(schema, grammar, Idleness.learn(recordings), durations, detector)

        held = min(-(-len(recordings) // 4), _MOST_HELD_OUT)
        taught, judged = recordings[:-held], recordings[-held:]
        hits = np.zeros((len(grammars), len(detectors)))
        if hits.size > 1 and signals.step_sequences(taught):
            tried = [learn(taught) for learn in grammars]
            for column, learn in enumerate(detectors):
                detector = learn(taught)
                parsers = [build(each, detector, taught).parser for each in tried]
                for recording in judged:
                    evidence = detector.evidence(recording.values, schema.actions)
                    hits[:, column] += [_hits(parser, evidence, recording) for parser in parsers]
                progress.report("Choosing a detector", column + 1, len(detectors))
        hits[0] *= _FAVOUR_INDUCED
        row, column = divmod(int(hits.argmax()), len(detectors))
        return build(grammars[row](recordings), detectors[column](recordings), recordings)

    def to_stored(self) -> Stored:
        """Everything learned."""
        return {
            "grammar": str(self.grammar),
            "idleness": list(self._idleness),
            "durations": [[self.durations[a].table, self.durations[a].decay] for a in self.actions],
            "evidence": self.detector.name,
            "detector": self.detector.to_stored(),
        }

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        tables = zip(schema.actions, stored["durations"], strict=True)
        model = cls(
            schema,
            Grammar.from_text(stored["grammar"]),
            Idleness(*stored["idleness"]),
            {action: Duration(*table) for action, table in tables},
            learning.DETECTORS[stored["evidence"]].from_stored(stored["detector"]),
        )
        if not 0 <= model.detector.delay <= MAX_TABLE:
            raise ValueError("the detector's delay is out of range")
        # Arrays that do not fit together fail here, where that is reported as a damaged file.
        trial = model.evidence(np.zeros((2, len(schema.channels))))
        for scorer in trial.intervals.values():
            scorer(np.arange(2), np.arange(1, 3))
        return model

    def _parse(self, recording: Recording, clock: Clock, length: int) -> SinParse:
        posterior = self.parser.parse(self.evidence(recording.values))
        return SinParse(posterior, self.activities, clock, length)


def _hits(parser: Parser, evidence: Evidence, recording: Recording) -> int:
    """How many frames are labelled right."""
    try:
        return sum(map(eq, parser.parse(evidence).labels(), recording.frame_labels()))
    except NoParseError:
        return 0


class SinTracker(ModelTracker):
    """The state is that of `detector.delay` frames ago, since later scores are not known yet."""

    model: SinModel

    def __init__(self, model: SinModel) -> None:
        self._columns = [model.actions.index(action) for action in model.parser.actions]
        super().__init__(model)

    def forecast(self, horizon: int | None = None) -> Forecast:
        """What is still to come, by frames from now. Frames within the delay count as unseen."""
        tracker, frames = self.model.parser.track(), self._time.frames
        tracker.restore(self._tracker.snapshot())
        for _ in range(min(self.model.detector.delay, frames)):
            tracker.update(None)
        forecast = tracker.forecast(horizon)
        forecast.clock = Clock(self.model.rate, self._time.clock.seconds(frames))
        return forecast

    def _restart(self) -> None:
        self._stream = self.model.detector.stream()
        self._tracker = self.model.parser.track()

    def _step(self, values: Floats) -> FrameEstimate:
        actions = self.model.actions
        probabilities, scores = np.zeros(len(actions)), self._stream.update(values)
        if scores is None:
            probabilities[actions.index(BACKGROUND)] = 1.0
            return FrameEstimate(BACKGROUND, probabilities, 0.0)
        state = self._tracker.update(None, *(x if x is None else x[self._columns] for x in scores))
        probabilities[self._columns] = state.probabilities
        # Whatever follows a finished task is background.
        probabilities[actions.index(BACKGROUND)] += max(1 - probabilities.sum(), 0.0)
        steps = state.segments[-_RETOLD_STEPS:]
        return FrameEstimate(
            state.action or BACKGROUND, probabilities, state.progress, steps, rules=state.rules
        )
