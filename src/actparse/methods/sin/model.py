"""SIN as a model, offline and streaming."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from actparse.arrays import Floats
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.evidence import Evidence
from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.inference.parser import Parser
from actparse.methods.background import SeenBackground
from actparse.methods.sin.detectors import DETECTORS, SinDetector
from actparse.model.decoding import FrameDecoding, top_alternatives
from actparse.model.forecasting import ForecastingModel
from actparse.model.live.forecasting import ForecastingTracker
from actparse.model.live.task import strict_live_task
from actparse.model.parse import ModelParse
from actparse.model.schema import Schema
from actparse.storage import Stored, require_shape, restore, store


class SinModel(ForecastingModel):
    """A Sequential Interval Network. Get one from `fit(recordings, method="sin")`.

    `SinOptions` describes its options. Every parse follows the grammar, and `parse` raises
    `NoParseError` if none can. `model.parser.parse(model.evidence(values))` is the same inference
    in two halves, for experiments that change either.

    Attributes
    ----------
    detector : CausalDetector
        The events, words or boundaries that score the actions.
    parser : Parser
        The engine, on the grammar with background added.
    """

    method = "sin"

    def __init__(
        self,
        schema: Schema,
        grammar: Grammar,
        background: SeenBackground,
        durations: Mapping[str, Duration],
        detector: SinDetector,
    ) -> None:
        super().__init__(schema)
        self._grammar, self._background, self._durations = grammar, background, durations
        self.detector = detector
        self.parser = Parser(background.add_to(grammar.graph), durations)

    @property
    def grammar(self) -> Grammar:
        """The order of the steps, which every parse follows."""
        return self._grammar

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Each action's length in the model's frames: truncated Gaussians (section 4.1)."""
        return self._durations

    @property
    def activities(self) -> tuple[str, ...]:
        """The alternatives of the top rule, among which a parse classifies the recording."""
        return top_alternatives(self.grammar)

    def summary(self) -> str:
        """The kind of detector and the grammar, as plain text."""
        return f"{super().summary()}\nDetector: {self.detector.name}.\n\n{self.grammar}"

    def with_grammar(self, grammar: Grammar) -> SinModel:
        """The same detector and durations under another grammar.

        Parameters
        ----------
        grammar : Grammar
            Of some or all of the model's actions.

        Returns
        -------
        SinModel
            A new model. This one is unchanged.
        """
        return SinModel(self.schema, grammar, self._background, self.durations, self.detector)

    def evidence(self, values: Floats) -> Evidence:
        """The detector's scores, in the form that `parser` takes.

        Parameters
        ----------
        values : (frames, channels) array
            At the model's rate and in the order of its channels, with NaN where missing.

        Returns
        -------
        Evidence
            Log ratios to the null value, each at the frame that it is about.
        """
        # The scores of the last boundaries come late, so unobserved frames are added to get them.
        delay = self.detector.start_delay
        scores = self.detector.scores(np.pad(values, [(0, delay), (0, 0)], constant_values=np.nan))
        return Evidence(
            self.actions,
            starts=None if scores.starts is None else scores.starts[delay:],
            ends=None if scores.ends is None else scores.ends[delay:],
            intervals=dict(zip(self.actions, scores.intervals or (), strict=False)),
            length=len(values),
        )

    def track(self) -> ForecastingTracker:
        """The streaming mode of section 5.3, at a constant cost per frame.

        Returns
        -------
        ForecastingTracker
            Its states are those of `detector.start_delay` frames ago.
        """
        task = strict_live_task(self.parser, self.actions)
        return ForecastingTracker(self.schema, task, self.detector, finder=self._cycle_finder)

    def to_stored(self) -> Stored:
        """Everything learned."""
        return {
            "grammar": str(self.grammar),
            "background": store(self._background),
            "durations": store([self.durations[action] for action in self.actions]),
            "evidence": self.detector.name,
            "detector": store(self.detector),
        }

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        durations = restore(list[Duration], stored["durations"])
        model = cls(
            schema,
            Grammar.from_text(stored["grammar"]),
            restore(SeenBackground, stored["background"]),
            dict(zip(schema.actions, durations, strict=True)),
            restore(DETECTORS[stored["evidence"]], stored["detector"]),
        )
        # A detector of other channels or actions fails here, where that is reported as damage.
        trial = model.detector.stream().update(np.zeros(len(schema.channels)))
        require_shape(trial.frames, (1, len(schema.actions)), "detector")
        return model

    def _parse(self, recording: Recording, clock: Clock, length: int) -> ModelParse:
        posterior = self.parser.parse(self.evidence(recording.values))
        return ModelParse(FrameDecoding(posterior, self.grammar), clock, length)
