"""What the default model's detectors share: weights, and a place in the model file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

from actparse.arrays import Floats
from actparse.data.step_scores import StepScores
from actparse.detectors.weights import ScoreWeights


class DetectorShape(NamedTuple):
    """The sizes that a model expects of its detectors."""

    channels: int
    actions: int
    phases: int


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightedDetector(ABC):
    """A detector whose weights `fit` tunes. `kind` names its class in a model file."""

    kind: ClassVar[str]

    weights: ScoreWeights = field(default_factory=ScoreWeights)

    @abstractmethod
    def scores(self, values: Floats) -> StepScores:
        """Weighted scores for (frames, channels) `values`."""

    @abstractmethod
    def check(self, shape: DetectorShape) -> None:
        """Raise `ValueError` unless it has this shape and every kernel stays inside its arrays."""

    @property
    def user_class(self) -> str | None:
        """The class name of the user's object that it wraps, which no file holds."""
        return None

    @property
    def user_object(self) -> Any:
        """That object."""
        return None

    def with_user_object(self, given: Any) -> Self:
        """This detector, as loaded, with the user's object back in its place."""
        return self
