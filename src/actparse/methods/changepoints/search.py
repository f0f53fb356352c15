"""Online Viterbi over particles: equations 1 and 2 of FOSAPT, and its choice of segments."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.learned import Learned
from actparse.methods.changepoints.network import Network
from actparse.methods.changepoints.window import Window

_REMEMBERED_RUNS = 16

# The latest steps, each as (place in the network, first frame). Older ones are final.
Path = tuple[tuple[int, int], ...]


class Entry(NamedTuple):
    """The best way to begin an action at `start`: `score` is the log of pr(a) P_j^MAP."""

    place: int
    action: int
    start: int
    score: float
    path: Path


@dataclass(slots=True)
class Particle:
    """The hypothesis that an action began at `entry.start` and has gone on since."""

    entry: Entry
    likelihood: float = 0.0  # the log of the paper's l: a mean over frames
    first_bin: int = 0
    bins: int = 0  # how many bins it has covered


class Search(ABC):
    """Takes one frame of features at a time. `path` holds the best segments so far."""

    def __init__(self, learned: Learned, network: Network, least_bins: int) -> None:
        self.learned, self.network = learned, network
        self.window = Window(learned)
        self.particles: list[Particle] = []
        self.path: Path = ()
        self.probabilities = np.zeros(len(learned.bins))
        self.probabilities[network.action[network.start]] = 1.0
        self.expected = learned.lengths  # how long each action is likely to last
        self._least_bins = least_bins
        self._score = 0.0
        # A usual bin counts as one observation, so the frame rate does not sway the balance.
        self._weight = min(max(learned.bins) / learned.usual, 1.0)

    @abstractmethod
    def update(self, features: Floats) -> None:
        """Take the next frame."""

    def refined(self) -> Path:
        """`path`, with any better boundaries that are known by now."""
        return self.path

    def latest(self) -> Path:
        """The segments that can still change. The oldest remembered one has lost its refinement."""
        path = self.refined()
        return path[1:] if len(path) == _REMEMBERED_RUNS else path

    def finish(self) -> None:
        """Do the work that is outstanding when the recording ends."""
        self._select()

    def running(self, particle: Particle) -> float:
        """Equation 1: the log of P_t(j, a)."""
        entry = particle.entry
        length = self.window.now - entry.start
        lasting = self.learned.log_lasting[entry.action][length]
        return entry.score + particle.likelihood * length * self._weight + lasting

    def ending(self, particle: Particle) -> float:
        """The term of equation 2: the log chance that the particle's action ends now."""
        entry = particle.entry
        length = self.window.now - entry.start
        ending = self.learned.log_ending[entry.action][length]
        return entry.score + particle.likelihood * length * self._weight + ending

    def _listed(self) -> list[int]:
        """The future activity list, without actions that had no examples."""
        places = self.network.future(self._place)
        return [place for place in places if self.learned.bins[self.network.action[place]]]

    @property
    def _place(self) -> int:
        return self.path[-1][0] if self.path else self.network.start

    def _entries(self, places: Iterable[int]) -> list[Entry]:
        """Equation 2, for each of `places` that the task lets begin now."""
        best: dict[int, tuple[float, Path]] = {}
        for particle in self.particles:
            score, place = self.ending(particle), particle.entry.place
            if place not in best or score > best[place][0]:
                best[place] = score, particle.entry.path
        if self._place not in best:
            best[self._place] = self._carried(best), self.path

        entries, now, future = [], self.window.now, self.network.future
        for place in places:
            ways = [
                (score + future(before)[place], path)
                for before, (score, path) in best.items()
                if place in future(before)
            ]
            if ways:
                score, path = max(ways)
                if not path or path[-1][0] != place:
                    path = (*path[1 - _REMEMBERED_RUNS :], (place, now))
                entries.append(Entry(place, self.network.action[place], now, score, path))
        return entries

    def _carried(self, best: dict[int, tuple[float, Path]]) -> float:
        """A score for the accepted path once its particles are gone: no better than any other."""
        return min([self._score, *(score for score, _ in best.values())])

    def _select(self) -> None:
        """Section III-I: accept the best particle that is long and likely enough."""
        by_action = [-math.inf] * len(self.probabilities)
        top, chosen = -math.inf, None
        for particle in self.particles:
            score, action = self.running(particle), particle.entry.action
            by_action[action] = max(by_action[action], score)
            if (
                score > top
                and particle.bins >= min(self._least_bins, self.learned.bins[action])
                and particle.likelihood > self.learned.threshold
            ):
                top, chosen = score, particle
        if chosen is not None:
            self.path, self._score = chosen.entry.path, self.ending(chosen)
        if max(by_action) > -math.inf:
            weights = np.exp(np.subtract(by_action, max(by_action)))
            self.probabilities = weights / weights.sum()

    def _is_alive(self, particle: Particle) -> bool:
        entry = particle.entry
        return self.window.now - entry.start <= self.learned.lifetimes[entry.action]
