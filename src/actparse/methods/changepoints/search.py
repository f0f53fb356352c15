"""Online Viterbi over particles: equations 1 and 2 of FOSAPT, and its choice of segments."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from actparse.arrays import Floats
from actparse.methods.changepoints.actions import BinnedActions
from actparse.methods.changepoints.frame_buffer import FrameBuffer
from actparse.methods.changepoints.future_list import TaskNetwork
from actparse.methods.changepoints.options import SearchOptions

_REMEMBERED_STEPS = 16  # bounds the memory of a stream, whose older steps become final

# The latest steps, each as (place in the network, first frame). Older ones are final.
ParticlePath = tuple[tuple[int, int], ...]


class Changepoint(NamedTuple):
    """The best way to begin an action at `start`: `score` is the log of pr(a) P_j^MAP."""

    place: int
    action: int
    start: int
    score: float
    path: ParticlePath


@dataclass(slots=True)
class Particle:
    """The hypothesis that an action began at `origin.start` and has gone on since."""

    origin: Changepoint
    likelihood: float = 0.0  # the log of the paper's l: a mean over its frames
    first_bin: int = 0  # the sub-classifier that its first frames were matched with
    bins: int = 0  # how many bins it has covered


class ParticleSearch(ABC):
    """Takes one frame of features at a time. `path` holds the best steps so far."""

    def __init__(
        self,
        actions: BinnedActions,
        network: TaskNetwork,
        frames: FrameBuffer,
        options: SearchOptions,
    ) -> None:
        self.actions, self.network, self.frames, self.options = actions, network, frames, options
        self.particles: list[Particle] = []
        self.path: ParticlePath = ()
        self.probabilities = np.zeros(len(actions.bins))
        self.probabilities[network.action[network.start]] = 1.0
        self.expected_lengths = actions.lengths
        self._threshold = cast(float, options.threshold)  # training has set it
        self._score = 0.0
        # A usual bin counts as one observation, so the frame rate does not sway the balance.
        self._weight = min(max(actions.bins) / actions.usual_length, 1.0)

    @abstractmethod
    def update(self, features: Floats) -> None:
        """Take the next frame."""

    def refined(self) -> ParticlePath:
        """`path`, with any better boundaries that are known by now."""
        return self.path

    def latest(self) -> ParticlePath:
        """The steps that can still change. A full path's oldest has lost its refined start."""
        path = self.refined()
        return path[1:] if len(path) == _REMEMBERED_STEPS else path

    def finish(self) -> None:
        """Do the work that is outstanding when the recording ends."""
        self._select()

    def running_score(self, particle: Particle) -> float:
        """Equation 1: the log of P_t(j, a)."""
        origin = particle.origin
        length = self.frames.now - origin.start
        lasting = self.actions.log_lasting[origin.action][length]
        return origin.score + particle.likelihood * length * self._weight + lasting

    def ending_score(self, particle: Particle) -> float:
        """The term of equation 2: the log chance that the particle's action ends now."""
        origin = particle.origin
        length = self.frames.now - origin.start
        ending = self.actions.log_ending[origin.action][length]
        return origin.score + particle.likelihood * length * self._weight + ending

    def _listed(self) -> list[int]:
        """The future activity list, without actions that had no examples."""
        places = self.network.future(self._place)
        return [place for place in places if self.actions.bins[self.network.action[place]]]

    @property
    def _place(self) -> int:
        return self.path[-1][0] if self.path else self.network.start

    def _changepoints(self, places: Iterable[int]) -> list[Changepoint]:
        """Equation 2, for each of `places` that the task lets begin now."""
        best: dict[int, tuple[float, ParticlePath]] = {}
        for particle in self.particles:
            score, place = self.ending_score(particle), particle.origin.place
            if place not in best or score > best[place][0]:
                best[place] = score, particle.origin.path
        if self._place not in best:
            best[self._place] = self._accepted_score(best), self.path

        changepoints, now, future = [], self.frames.now, self.network.future
        for place in places:
            ways = [
                (score + future(before)[place], path)
                for before, (score, path) in best.items()
                if place in future(before)
            ]
            if ways:
                score, path = max(ways)
                if not path or path[-1][0] != place:
                    path = (*path[1 - _REMEMBERED_STEPS :], (place, now))
                action = self.network.action[place]
                changepoints.append(Changepoint(place, action, now, score, path))
        return changepoints

    def _accepted_score(self, best: dict[int, tuple[float, ParticlePath]]) -> float:
        """A score for the accepted path once its particles are gone: no better than any other."""
        return min([self._score, *(score for score, _ in best.values())])

    def _select(self) -> None:
        """Section III-I: accept the best particle that is long and likely enough."""
        by_action = [-math.inf] * len(self.probabilities)
        top, chosen = -math.inf, None
        for particle in self.particles:
            score, action = self.running_score(particle), particle.origin.action
            by_action[action] = max(by_action[action], score)
            if (
                score > top
                and particle.bins >= min(self.options.least_bins, self.actions.bins[action])
                and particle.likelihood > self._threshold
            ):
                top, chosen = score, particle
        if chosen is not None:
            self.path, self._score = chosen.origin.path, self.ending_score(chosen)
        if max(by_action) > -math.inf:
            weights = np.exp(np.subtract(by_action, max(by_action)))
            self.probabilities = weights / weights.sum()

    def _is_alive(self, particle: Particle) -> bool:
        origin = particle.origin
        return self.frames.now - origin.start <= self.actions.lifetimes[origin.action]
