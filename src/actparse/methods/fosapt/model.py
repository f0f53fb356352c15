"""FOSAPT as a model."""

from __future__ import annotations

from typing import Any, Self

from actparse.grammar import Grammar
from actparse.methods.changepoints.model import ChangepointModel
from actparse.methods.changepoints.parameters import ChangepointParameters
from actparse.methods.fosapt.search import FosaptSearch
from actparse.methods.mixture import Mixture
from actparse.model.schema import Schema
from actparse.storage import Stored, restore, store


class FosaptModel(ChangepointModel):
    """Online segmentation by FOSAPT. Get one from `fit(recordings, method="fosapt")`.

    `SearchOptions` describes its options.

    Attributes
    ----------
    timings : Mixture
        Over the log of each action's length divided by its median. From it the search predicts
        how long the coming steps will take (III-J).
    """

    method = "fosapt"

    def __init__(
        self,
        schema: Schema,
        grammar: Grammar,
        parameters: ChangepointParameters,
        detector: Any,
        timings: Mixture,
    ) -> None:
        super().__init__(schema, grammar, parameters, detector)
        timings.check(len(schema.actions))
        self.timings = timings

    def search(self) -> FosaptSearch:
        """A search that has seen nothing yet."""
        actions, options = self.parameters.actions, self.parameters.options
        return FosaptSearch(actions, self.network, self._new_buffer(), options, self.timings)

    def to_stored(self) -> Stored:
        """Everything but a user's own classifier."""
        return super().to_stored() | {"timings": store(self.timings)}

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        parameters = restore(ChangepointParameters, stored)
        timings = restore(Mixture, stored["timings"])
        return cls(schema, Grammar.from_text(stored["grammar"]), parameters, detector, timings)
