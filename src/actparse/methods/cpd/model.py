"""Changepoint detection as a model."""

from __future__ import annotations

from actparse.methods.changepoints.model import ChangepointModel
from actparse.methods.cpd.search import CpdSearch


class CpdModel(ChangepointModel):
    """Online changepoint detection. Get one from `fit(recordings, method="cpd")`.

    It has FOSAPT's sub-classifiers, future activity list and threshold, without its merging of
    particles, timings or refinement. `SearchOptions` describes its options.
    """

    method = "cpd"

    def search(self) -> CpdSearch:
        """A search that has seen nothing yet."""
        parameters = self.parameters
        return CpdSearch(parameters.actions, self.network, self._new_buffer(), parameters.options)
