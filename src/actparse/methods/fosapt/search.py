"""FOSAPT's Algorithm 1."""

from __future__ import annotations

from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.frame_buffer import FrameBuffer
from actparse.methods.changepoints.future_list import TaskNetwork
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.pooling import pool
from actparse.methods.changepoints.search import Changepoint, Particle, ParticlePath, ParticleSearch
from actparse.methods.fosapt.refinement import BoundaryRefiner
from actparse.methods.fosapt.timings import predict_lengths
from actparse.methods.mixture import Mixture

# Of an action's bins. III-H drops particles that begin late, and names no threshold.
_LATEST_FIRST_BIN = 1 / 3
_SETTLING = 1 / 3  # of a usual step: refining a newer boundary is wasted if it is taken back


class _OpenBin(NamedTuple):
    """The frames that one place is collecting: the paper's delta F."""

    begin: int
    due: float  # the frame at which it is full
    origin: Changepoint | None  # None if the place has left the future activity list


class FosaptSearch(ParticleSearch):
    """Particles that grow a bin at a time, by merging."""

    def __init__(
        self,
        actions: BinnedActions,
        network: TaskNetwork,
        frames: FrameBuffer,
        options: SearchOptions,
        timings: Mixture,
    ) -> None:
        super().__init__(actions, network, frames, options)
        self._timings = timings
        self._bins: dict[int, _OpenBin] = {}
        self._seen_lengths: dict[int, int] | None = None
        settling = round(_SETTLING * actions.usual_length)
        self._refiner = BoundaryRefiner(actions, network, frames, settling)
        self._adjust_bin_lengths()
        self._open_bins({})

    def update(self, features: Floats) -> None:
        """Take the next frame. Most frames only add to the bins."""
        self.frames.append(features)
        now = self.frames.now
        full = {place: found for place, found in self._bins.items() if found.due < now + 0.5}
        if full:
            for place, found in full.items():
                self._merge_and_insert(place, found)
                del self._bins[place]
            self._resample()
            path = self.path
            self._select()
            if self.path != path:
                self._adjust_bin_lengths()
            self._open_bins(full)
        self._refiner.update(self.path)

    def refined(self) -> ParticlePath:
        """The segments so far, with the boundaries that refinement has moved."""
        return self._refiner.refined

    def finish(self) -> None:
        """Refine the last segments."""
        self._refiner.finish(self.path)

    def _merge_and_insert(self, place: int, full: _OpenBin) -> None:
        """Lines 3 to 13. A particle that has passed the last sub-classifier cannot merge."""
        action, now = self.network.action[place], self.frames.now
        scores = pool(self.frames.likelihoods(action, full.begin, now).mean(axis=0)).tolist()
        kept = []
        for particle in self.particles:
            if particle.origin.place == place:
                following = particle.first_bin + particle.bins
                if following == len(scores):
                    continue
                share = (now - full.begin) / (now - particle.origin.start)
                particle.likelihood += share * (scores[following] - particle.likelihood)
                particle.bins += 1
            kept.append(particle)
        if full.origin is not None:
            kept += [Particle(full.origin, score, first, 1) for first, score in enumerate(scores)]
        self.particles = kept

    def _resample(self) -> None:
        """Line 14: the three rules of section III-H."""
        if len(self.particles) < self.options.resample_at:
            return
        bins = self.actions.bins
        self.particles = [
            particle
            for particle in self.particles
            if particle.first_bin <= _LATEST_FIRST_BIN * bins[particle.origin.action]
            and self._is_alive(particle)
        ]
        if len(self.particles) > self.options.resample_to:
            self.particles.sort(key=attrgetter("likelihood"), reverse=True)
            del self.particles[self.options.resample_to :]

    def _adjust_bin_lengths(self) -> None:
        """Line 16: stretch the bins to the lengths that the steps so far predict."""
        action, background = self.network.action, self.network.action[self.network.start]
        seen = {action[place]: end - start for (place, start), (_, end) in pairwise(self.path)}
        seen.pop(background, None)
        if seen != self._seen_lengths:
            actions, self._seen_lengths = self.actions, seen
            lengths = predict_lengths(self._timings, actions.lengths, seen)
            self.expected_lengths = np.minimum(lengths, actions.lifetimes)
            per_bin = self.expected_lengths / np.maximum(actions.bins, 1)
            self.bin_lengths = np.maximum(per_bin, 1).tolist()

    def _open_bins(self, closed: dict[int, _OpenBin]) -> None:
        """Start collecting for listed places, and for any other whose particles live on."""
        now = self.frames.now
        listed = [place for place in self._listed() if place not in self._bins]
        changepoints = {origin.place: origin for origin in self._changepoints(listed)}
        growing = {particle.origin.place for particle in self.particles}.intersection(closed)
        for place in sorted(growing.union(changepoints)):
            # Counting from when the last bin was due keeps fractional lengths exact.
            since = closed[place].due if place in closed else now
            due = since + self.bin_lengths[self.network.action[place]]
            self._bins[place] = _OpenBin(now, due, changepoints.get(place))
