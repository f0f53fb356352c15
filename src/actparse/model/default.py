"""The default model: a learned task, and detectors for whole recordings and for live use."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.detectors.base import DetectorShape
from actparse.detectors.protocol import CausalDetector, Detector
from actparse.detectors.registry import restore_detectors, store_detector
from actparse.grammar import Grammar
from actparse.model.base import Model
from actparse.model.parse import ModelParse, parse_scores
from actparse.model.schema import Schema
from actparse.model.summary import HeldOutAccuracy, summarise
from actparse.model.task.task import Task
from actparse.storage import Stored

if TYPE_CHECKING:
    from actparse.model.live.forecasting import TaskTracker


class DefaultModel(Model):
    """`held_out` has the accuracies that `fit` measured while it weighed the evidence."""

    method = "default"

    def __init__(
        self,
        schema: Schema,
        task: Task,
        detector: Detector,
        live_detector: CausalDetector,
        held_out: HeldOutAccuracy | None = None,
    ) -> None:
        super().__init__(schema)
        self.task = task
        self.detector = detector
        self.live_detector = live_detector
        self.held_out = held_out or HeldOutAccuracy()

    @property
    def grammar(self) -> Grammar:
        """The grammar that was given or learned."""
        return self.task.grammar

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Each action's length in the model's frames."""
        return self.task.durations

    def summary(self) -> str:
        """The grammar, the durations, held-out accuracy and what needs more examples."""
        return summarise(self.schema, self.task, self.held_out)

    def track(self, **options: Any) -> TaskTracker:
        """A tracker that takes one frame at a time. `lag` and `pace` are as in `TaskTracker`."""
        from actparse.model.live.forecasting import TaskTracker

        return TaskTracker(self, **options)

    def _parse(self, recording: Recording, clock: Clock, length: int) -> ModelParse:
        return parse_scores(self.task, self.detector.scores(recording.values), clock, length)

    def to_stored(self) -> Stored:
        """Everything learned, apart from the schema and a user's own detector."""
        return {
            "task": self.task.to_stored(),
            "detector": store_detector(self.detector),
            "live_detector": store_detector(self.live_detector),
            "held_out": list(self.held_out),
        }

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`. `detector` is a user's own, which files do not hold."""
        task = Task.from_stored(stored["task"])
        if task.actions != schema.actions:
            raise ValueError("its task and its schema have different actions")
        shape = DetectorShape(len(schema.channels), len(schema.actions), task.phases)
        pair = stored["detector"], stored["live_detector"]
        offline, live = restore_detectors(pair, shape, detector)
        return cls(
            schema,
            task,
            offline,
            live,
            HeldOutAccuracy(
                *(None if share is None else float(share) for share in stored["held_out"])
            ),
        )
