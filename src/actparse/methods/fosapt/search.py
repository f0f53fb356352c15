"""FOSAPT's Algorithm 1."""

from __future__ import annotations

from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.classifiers import pool
from actparse.methods.changepoints.learned import Learned
from actparse.methods.changepoints.network import Network
from actparse.methods.changepoints.options import SearchOptions
from actparse.methods.changepoints.search import Entry, Particle, Path, Search
from actparse.methods.fosapt.refinement import Refiner
from actparse.methods.fosapt.timings import predict_lengths
from actparse.methods.mixture import Mixture

_LATEST_FIRST_BIN = 1 / 3  # of an action's bins
_PATIENCE = 1 / 3  # of a usual step


class _Bin(NamedTuple):
    """The frames that one place is collecting: the paper's delta F."""

    begin: int
    due: float
    entry: Entry | None  # None if the place has left the future activity list


class FosaptSearch(Search):
    """Particles that grow a bin at a time, by merging."""

    def __init__(
        self, learned: Learned, network: Network, options: SearchOptions, timings: Mixture
    ) -> None:
        super().__init__(learned, network, options.least_bins)
        self._options, self._timings = options, timings
        self._bins: dict[int, _Bin] = {}
        self._seen: dict[int, int] | None = None
        patience = round(_PATIENCE * learned.usual)
        self._refiner = Refiner(learned, network, self.window, patience)
        self._adjust_bin_lengths()
        self._open_bins({})

    def update(self, features: Floats) -> None:
        """Take the next frame. Most frames only add to the bins."""
        self.window.append(features)
        now = self.window.now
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

    def refined(self) -> Path:
        """The segments so far, with the boundaries that refinement has moved."""
        return self._refiner.refined

    def finish(self) -> None:
        """Refine the last segments."""
        self._refiner.finish(self.path)

    def _merge_and_insert(self, place: int, full: _Bin) -> None:
        """Lines 3 to 13. A particle that has passed the last sub-classifier cannot merge."""
        action, now = self.network.action[place], self.window.now
        scores = pool(self.window.likelihoods(action, full.begin, now).mean(axis=0)).tolist()
        kept = []
        for particle in self.particles:
            if particle.entry.place == place:
                following = particle.first_bin + particle.bins
                if following == len(scores):
                    continue
                share = (now - full.begin) / (now - particle.entry.start)
                particle.likelihood += share * (scores[following] - particle.likelihood)
                particle.bins += 1
            kept.append(particle)
        if full.entry is not None:
            kept += [Particle(full.entry, score, first, 1) for first, score in enumerate(scores)]
        self.particles = kept

    def _resample(self) -> None:
        """Line 14: the three rules of section III-H."""
        if len(self.particles) < self._options.resample_at:
            return
        bins = self.learned.bins
        self.particles = [
            particle
            for particle in self.particles
            if particle.first_bin <= _LATEST_FIRST_BIN * bins[particle.entry.action]
            and self._is_alive(particle)
        ]
        if len(self.particles) > self._options.resample_to:
            self.particles.sort(key=attrgetter("likelihood"), reverse=True)
            del self.particles[self._options.resample_to :]

    def _adjust_bin_lengths(self) -> None:
        """Line 16."""
        action, background = self.network.action, self.network.action[self.network.start]
        seen = {action[place]: end - start for (place, start), (_, end) in pairwise(self.path)}
        seen.pop(background, None)
        if seen != self._seen:
            learned, self._seen = self.learned, seen
            lengths = predict_lengths(self._timings, learned.lengths, seen)
            self.expected = np.minimum(lengths, learned.lifetimes)
            self.bin_lengths = np.maximum(self.expected / np.maximum(learned.bins, 1), 1).tolist()

    def _open_bins(self, closed: dict[int, _Bin]) -> None:
        """Start collecting for listed places, and for any other whose particles live on."""
        now = self.window.now
        listed = [place for place in self._listed() if place not in self._bins]
        entries = {entry.place: entry for entry in self._entries(listed)}
        growing = {particle.entry.place for particle in self.particles}.intersection(closed)
        for place in sorted(growing.union(entries)):
            # Counting from when the last bin was due keeps fractional lengths exact.
            origin = closed[place].due if place in closed else now
            due = origin + self.bin_lengths[self.network.action[place]]
            self._bins[place] = _Bin(now, due, entries.get(place))
