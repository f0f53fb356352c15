"""What every method's model can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

from actparse import display
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.recording import Recording
from actparse.model.files import write_model_file
from actparse.model.schema import Schema
from actparse.model.segmentation import Segmentation
from actparse.storage import Stored

if TYPE_CHECKING:
    from actparse.grammar import Grammar
    from actparse.model.live.tracker import ModelTracker


class Model(ABC):
    """A learned task. Get one from `actparse.fit` or `actparse.load`."""

    method: ClassVar[str]

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    @property
    def actions(self) -> tuple[str, ...]:
        """The order of all probabilities."""
        return self.schema.actions

    @property
    def channels(self) -> tuple[str, ...]:
        """The order of values in a frame."""
        return self.schema.channels

    @property
    def rate(self) -> float | None:
        """Frames per second, if the training recordings had a clock."""
        return self.schema.rate

    @property
    def grammar(self) -> Grammar | None:
        """The order of the steps, for methods that have one."""
        return None

    @property
    def durations(self) -> Mapping[str, Duration]:
        """Each action's length in the model's frames, for methods that learn it."""
        return {}

    def summary(self) -> str:
        """What was learned, as plain text."""
        return f"Method {self.method}: {len(self.actions)} actions, {len(self.channels)} channels."

    def parse(self, recording: Any) -> Segmentation:
        """The steps of a `Recording`, an array or a data frame, in its own frames and seconds."""
        from actparse.io.conform import conform
        from actparse.io.datasets.recordings import as_recording

        given = as_recording(recording)
        return self._parse(conform(given, self.channels, self.rate), given.clock, len(given))

    @abstractmethod
    def track(self) -> ModelTracker:
        """A tracker that takes one frame at a time."""

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write the model file, atomically. Only `force` replaces a file that is not a model."""
        write_model_file(path, self.method, self.schema, self.to_stored(), force=force)

    def _repr_html_(self) -> str:
        return display.html("model", self)

    @abstractmethod
    def _parse(self, recording: Recording, clock: Clock, length: int) -> Segmentation:
        """Parse `recording`, which fits the schema. Report on `length` frames of `clock`."""

    @abstractmethod
    def to_stored(self) -> Stored:
        """Everything learned, apart from the schema."""

    @classmethod
    @abstractmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`. `detector` is a user's own, which files do not hold."""
