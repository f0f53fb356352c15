"""Online changepoint detection after Fearnhead and Liu, as FOSAPT's section V-B adapts it."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.classifiers import running_totals, whole_likelihoods
from actparse.methods.changepoints.learned import Learned
from actparse.methods.changepoints.model import ChangepointModel
from actparse.methods.changepoints.network import Network
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.search import Particle, Search


class CpdModel(ChangepointModel):
    """FOSAPT's classifier, list and threshold, without its merging, timings or refinement."""

    method = "cpd"

    def search(self) -> CpdSearch:
        """A search that has seen nothing yet."""
        return CpdSearch(self.learned, self.network, self.options)


class CpdSearch(Search):
    """Particles begin at a constant interval, and each is judged afresh as a complete action."""

    def __init__(self, learned: Learned, network: Network, options: SearchOptions) -> None:
        super().__init__(learned, network, options.least_bins)
        self._options = options
        self._interval = max(round(learned.usual / options.bins), 1)
        self._born = self._entries(self._listed())

    def update(self, features: Floats) -> None:
        """Take the next frame."""
        self.window.append(features)
        if self.window.now % self._interval:
            return
        self.particles = [*filter(self._is_alive, self.particles), *map(Particle, self._born)]
        self._judge()
        if len(self.particles) >= self._options.resample_at:
            self.particles.sort(key=self.running, reverse=True)
            del self.particles[self._options.resample_to :]
        self._select()
        self._born = self._entries(self._listed())

    def _judge(self) -> None:
        by_action, now = defaultdict(list), self.window.now
        for particle in self.particles:
            by_action[particle.entry.action].append(particle)
        for action, particles in by_action.items():
            starts = np.array([particle.entry.start for particle in particles])
            oldest = int(starts.min())
            totals = running_totals(self.window.likelihoods(action, oldest, now))
            sums = whole_likelihoods(totals, starts - oldest, np.full_like(starts, now - oldest))
            for particle, mean in zip(particles, (sums / (now - starts)).tolist(), strict=True):
                particle.likelihood = mean
                particle.bins += 1
