"""The particle search of the changepoint baseline."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.frame_buffer import FrameBuffer
from actparse.methods.changepoints.future_list import TaskNetwork
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.pooling import whole_likelihoods
from actparse.methods.changepoints.search import Particle, ParticleSearch
from actparse.methods.totals import running_totals


class CpdSearch(ParticleSearch):
    """Particles begin at a constant interval, and each is judged afresh as a complete action."""

    def __init__(
        self,
        actions: BinnedActions,
        network: TaskNetwork,
        frames: FrameBuffer,
        options: SearchOptions,
    ) -> None:
        super().__init__(actions, network, frames, options)
        self._interval = max(round(actions.usual_length / options.bins), 1)
        self._new_origins = self._changepoints(self._listed())

    def update(self, features: Floats) -> None:
        """Take the next frame."""
        self.frames.append(features)
        if self.frames.now % self._interval:
            return
        self.particles = [
            *filter(self._is_alive, self.particles),
            *map(Particle, self._new_origins),
        ]
        self._rescore()
        if len(self.particles) >= self.options.resample_at:
            self.particles.sort(key=self.running_score, reverse=True)
            del self.particles[self.options.resample_to :]
        self._select()
        self._new_origins = self._changepoints(self._listed())

    def _rescore(self) -> None:
        by_action, now = defaultdict(list), self.frames.now
        for particle in self.particles:
            by_action[particle.origin.action].append(particle)
        for action, particles in by_action.items():
            starts = np.array([particle.origin.start for particle in particles])
            oldest = int(starts.min())
            totals = running_totals(self.frames.likelihoods(action, oldest, now))
            sums = whole_likelihoods(totals, starts - oldest, np.full_like(starts, now - oldest))
            for particle, mean in zip(particles, (sums / (now - starts)).tolist(), strict=True):
                particle.likelihood = mean
                particle.bins += 1
