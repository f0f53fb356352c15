"""The default model: a learned task, and detectors for whole recordings and for live use."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Self

from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.data.step_scores import StepScores
from actparse.detectors.base import DetectorShape
from actparse.detectors.monitor.monitor import SignalMonitor
from actparse.detectors.monitor.review import SignalReview
from actparse.detectors.protocol import CausalDetector, Detector
from actparse.detectors.registry import restore_detectors, store_detector
from actparse.grammar import Grammar
from actparse.model.checked import parse_scores
from actparse.model.cycles.finder import CycleFinder
from actparse.model.forecasting import ForecastingModel
from actparse.model.gaps import Shortening
from actparse.model.held_out import HeldOut
from actparse.model.live.forecasting import ForecastingTracker
from actparse.model.live.task import expanded_live_task
from actparse.model.parse import ModelParse
from actparse.model.schema import Schema
from actparse.model.summary import summarise
from actparse.model.task.stored import StoredTask
from actparse.model.task.task import Task
from actparse.storage import Stored, restore, store


class DefaultModel(ForecastingModel):
    """What `fit` learns by default, and what `from_grammar` and `from_labels` make.

    Attributes
    ----------
    task : Task
        The order and timing of the steps, and the `ParseSettings` that it runs with.
    detector, live_detector : Detector, CausalDetector
        What scores whole recordings, and what scores frames from their past alone.
    held_out : HeldOut
        What `fit` measured on held-out recordings, such as `offline` and `live` frame accuracy.
    monitor : SignalMonitor
        What tells gaps, glitches and unfamiliar signals.
    """

    method = "default"

    def __init__(
        self,
        schema: Schema,
        task: Task,
        detector: Detector,
        live_detector: CausalDetector,
        held_out: HeldOut | None = None,
        monitor: SignalMonitor | None = None,
    ) -> None:
        super().__init__(schema)
        self.task = task
        self.detector = detector
        self.live_detector = live_detector
        self.held_out = held_out or HeldOut()
        self.monitor = monitor or SignalMonitor()

    @property
    def grammar(self) -> Grammar:
        """The grammar that was given or learned."""
        return self.task.grammar

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Each action's length in the model's frames."""
        return self.task.durations

    @property
    def checks(self) -> Mapping[str, float]:
        """By action, the share of held-out trials in which leaving it out was reported.

        For an optional step, it is the share in which the parse left it out too.
        It is empty for a model that was not fitted, or fitted by actparse 0.1.
        """
        return dict(self.held_out.checks)

    def summary(self) -> str:
        """Describe what was learned.

        Returns
        -------
        str
            The grammar, the durations, held-out accuracy and what needs more examples.
        """
        return summarise(self.schema, self.task, self.held_out)

    def track(self, *, lag: int | None = None, pace: bool = True) -> ForecastingTracker:
        """Start following cycle after cycle of the task, from any point of it.

        Parameters
        ----------
        lag : int, optional
            For how many of the model's frames the steps so far are revised. The default is six
            usual steps, and 0 turns revision off.
        pace : bool
            Whether forecasts follow how slow the latest steps were.

        Returns
        -------
        ForecastingTracker
            One that has seen nothing yet. Trackers of one model are independent.

        Raises
        ------
        UsageError
            If `lag` is negative or above 100,000.
        """
        task = expanded_live_task(self.task, lag=lag, pace=pace)
        task = replace(task, least_onset=self.held_out.least_onset)
        cycles = self._cycle_finder, self.checks
        return ForecastingTracker(self.schema, task, self.live_detector, self.monitor, *cycles)

    @cached_property
    def _cycle_finder(self) -> CycleFinder:
        return CycleFinder.of_task(self.task)

    def _parse(self, recording: Recording, clock: Clock, length: int) -> ModelParse:
        return self._scored(recording, clock, length)(Known())

    def _scored(
        self, recording: Recording, clock: Clock, length: int
    ) -> Callable[[Known], ModelParse]:
        @cache
        def scored(shortening: Shortening) -> tuple[StepScores, SignalReview]:
            values = shortening.values(recording.values)
            review = SignalReview(self.monitor, values, self.channels, self.rate)
            review.original = shortening.original
            scores = self.detector.scores(review.values)
            return replace(scores, signal=shortening.marked(review.signal)), review

        short = Shortening.of(self.task, recording.values)
        whole = replace(short, middles=short.middles[:0])
        for notice in scored(short)[1].notices([], clock, length):
            logging.getLogger("actparse.signal").warning("%s: %s", recording.name, notice)

        def parse(known: Known) -> ModelParse:
            cells = short.cells(length, known)
            scores, review = scored(whole if cells is None else short)
            cells = cells or whole.cells(length, known)
            return parse_scores(
                self.task, scores, clock, length, cells=cells, held_out=self.held_out, review=review
            )

        return parse

    def to_stored(self) -> Stored:
        """Everything learned, apart from the schema and a user's own detector."""
        return {
            "task": store(StoredTask.of(self.task)),
            "detector": store_detector(self.detector),
            "live_detector": store_detector(self.live_detector),
            "held_out": store(self.held_out),
            "monitor": store(self.monitor),
        }

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`. `detector` is a user's own, which files do not hold."""
        task = restore(StoredTask, stored["task"]).restored()
        if task.actions != schema.actions:
            raise ValueError("its task and its schema have different actions")
        shape = DetectorShape(len(schema.channels), len(schema.actions), task.phases)
        pair = stored["detector"], stored["live_detector"]
        offline, live = restore_detectors(pair, shape, detector)
        held_out, monitor = (
            restore(HeldOut, stored["held_out"]),
            restore(SignalMonitor, stored["monitor"]),
        )
        if monitor.signals is not None:
            monitor.signals.check(len(schema.channels))
        return cls(schema, task, offline, live, held_out, monitor)
