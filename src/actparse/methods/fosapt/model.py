"""FOSAPT as a model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

from actparse.data.recording import Recording
from actparse.grammar import Grammar
from actparse.methods.changepoints.model import ChangepointModel
from actparse.methods.fosapt.search import FosaptSearch
from actparse.methods.fosapt.timings import learn_timings
from actparse.methods.mixture import Mixture
from actparse.model.schema import Schema
from actparse.storage import Stored


class FosaptModel(ChangepointModel):
    """Adds the mixture of timings, from which the search adjusts its bin lengths."""

    method = "fosapt"
    timings: Mixture

    def search(self) -> FosaptSearch:
        """A search that has seen nothing yet."""
        return FosaptSearch(self.learned, self.network, self.options, self.timings)

    @classmethod
    def train(
        cls,
        recordings: Sequence[Recording],
        schema: Schema,
        grammar: Grammar | None,
        **options: Any,
    ) -> Self:
        """See `SearchOptions`. `detector` is any classifier with scikit-learn's interface."""
        model = super().train(recordings, schema, grammar, **options)
        model.timings = learn_timings(recordings, schema.actions, model.learned.lengths)
        return model

    def to_stored(self) -> Stored:
        """Everything but a user's own classifier."""
        return super().to_stored() | {"timings": self.timings.to_stored()}

    @classmethod
    def from_stored(cls, stored: Stored, schema: Schema, detector: Any = None) -> Self:
        """The inverse of `to_stored`."""
        model = super().from_stored(stored, schema, detector)
        model.timings = Mixture.from_stored(stored["timings"], len(schema.actions))
        return model
