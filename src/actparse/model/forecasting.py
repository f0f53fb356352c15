"""What the models that run on the exact engine can do beyond the others."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, cast

from actparse.data.clock import Clock
from actparse.data.known import Known
from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.model.base import Model
from actparse.model.live.forecasting import ForecastingTracker
from actparse.model.parse import ModelParse


class ForecastingModel(Model):
    """A `Model` whose parses answer posterior queries and whose trackers forecast.

    The default method and SIN give one.
    """

    @property
    @abstractmethod
    def grammar(self) -> Grammar:
        """The order of the steps, as it was given or learned."""

    def parse(self, recording: Any, *, known: Known | None = None) -> ModelParse:
        """Find the steps of a whole recording, and the posterior around them.

        Parameters
        ----------
        recording : Recording, (frames, channels) array, data frame or path
            As for `Model.parse`.
        known : Known, optional
            Hard facts, as for `Model.parse`. Every query is then the posterior given them.

        Returns
        -------
        ModelParse
            In the recording's own frames and seconds.

        Raises
        ------
        DataError
            If the recording cannot be read, or does not have the model's channels.
        NoParseError
            If the facts contradict each other, or SIN's grammar cannot explain the recording.
        """
        return cast(ModelParse, super().parse(recording, known=known))

    @abstractmethod
    def track(self) -> ForecastingTracker:
        """Start following a stream of frames.

        Returns
        -------
        ForecastingTracker
            One that has seen nothing yet.
        """

    @abstractmethod
    def _parse(self, recording: Recording, clock: Clock, length: int) -> ModelParse: ...
