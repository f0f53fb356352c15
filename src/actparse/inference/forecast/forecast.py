"""What will happen from here on, and when."""

from __future__ import annotations

from typing import Any

import numpy as np

from actparse import display
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.segments import BACKGROUND, Segment
from actparse.data.timing import Timing
from actparse.errors import LimitError, UsageError
from actparse.inference._kernels.spectra import NodeReadout, send, transform
from actparse.inference.forecast.chain import SemiMarkovChain
from actparse.inference.forecast.origin import ForecastOrigin
from actparse.inference.forecast.sampling import draw_futures
from actparse.jit import kernel

MAX_HORIZON = 1 << 20
# A horizon that is chosen for the user stops growing here.
_LONGEST_DEFAULT = 1 << 16
_NO_NODES = np.empty(0, dtype=np.int64)


class Forecast:
    """The future as of one frame. Later frames do not change it, and queries are lazy.

    Arrays are by frames from now: index 0 is the boundary after the latest frame, so a start at 0
    means that the very next frame belongs to the arc. They reach to `horizon`. By default that
    is far enough for the task to be over but for a probability of `tolerance`. All times to come
    are stretched by `pace`.
    """

    def __init__(
        self,
        future: SemiMarkovChain,
        present: ForecastOrigin,
        clock: Clock,
        *,
        tolerance: float,
        horizon: int | None = None,
        pace: float = 1.0,
    ) -> None:
        self.actions, self.rules = future.naming.actions, future.naming.rules
        self.clock, self.pace = clock, pace
        self._future, self._present, self._tolerance = future, present, tolerance
        self._asked = None if horizon is None else _checked(horizon)
        self._nodes = np.append(future.graph.arc_exit[present.arcs], 0)
        self._masses = np.append(present.shares, present.coming_starts.sum())
        self._seed_spectra: dict[int, Floats] = {}
        self._repeating: dict[tuple[str, bool], Floats] = {}

    @property
    def horizon(self) -> int:
        """The length of the arrays."""
        return self._asked or round(self._starts.shape[1] * self.pace)

    def happens(self, name: str) -> float:
        """The probability that an action or rule will start again, however far ahead."""
        if not self._has_arcs(name):
            return 0.0
        return min(float(self._future.reaches(name)[self._nodes] @ self._masses), 1.0)

    def start(self, name: str) -> Floats:
        """(horizon,): the probability of its next start."""
        return self._next(name, starting=True)

    def end(self, name: str) -> Floats:
        """(horizon,): the probability of its next end, which may be that of a running arc."""
        return self._next(name, starting=False)

    def start_time(self, name: str) -> Timing:
        """`start` with its mean, mode, quantiles and entropy."""
        return Timing(self.start(name), self.clock)

    def end_time(self, name: str) -> Timing:
        """`end` with its mean, mode, quantiles and entropy."""
        return Timing(self.end(name), self.clock)

    def finish(self) -> Timing:
        """The time to the end of the task, which is 0 if it is already over."""
        chances = _stretch(self._starts[-1], self.pace, self.horizon)
        chances[0] += self._present.finished
        return Timing(chances, self.clock)

    def next_action(self) -> dict[str, float]:
        """The chance of each action being the next to start, likeliest first. The rest is none."""
        chances = self._masses @ self._future.comes_next[self._nodes]
        order = np.argsort(-chances, kind="stable")
        return {self.actions[n]: min(float(chances[n]), 1.0) for n in order if chances[n] > 1e-15}

    def frame_probabilities(self, horizon: int | None = None) -> Floats:
        """(horizon, actions) for the coming frames. Rows sum to less than 1 past the task's end."""
        horizon = self.horizon if horizon is None else _checked(horizon)
        naming, present = self._future.naming, self._present
        changes = self._send(self._future.watch_activity, len(self.actions), self._span(horizon))
        now = np.bincount(naming.action[present.arcs], present.shares, len(self.actions) + 1)
        chances = now[:-1] + np.cumsum(changes.T, axis=0)
        return chances[((np.arange(horizon) + 0.5) / self.pace).astype(int)].clip(0.0, 1.0)

    def sample(
        self, n: int, rng: np.random.Generator | int | None = None, horizon: int | None = None
    ) -> list[list[Segment]]:
        """`n` futures, by frames from now. The running arc comes first, with a start of 0."""
        horizon = MAX_HORIZON if horizon is None else _checked(horizon)
        generator = np.random.default_rng(rng)
        return draw_futures(self._future, self._present, n, generator, horizon, self.pace)

    def to_json(self) -> dict[str, Any]:
        """The next action, the task's end, and the next start of each action that may come."""
        coming = {name: self.happens(name) for name in self.actions if name != BACKGROUND}
        return {
            "time": self.clock.origin,
            "pace": self.pace,
            "next": {name: chance for name, chance in self.next_action().items() if chance >= 1e-3},
            "finish": self.finish().to_json(),
            "starts": {
                name: {**self.start_time(name).to_json(), "probability": chance}
                for name, chance in coming.items()
                if chance >= 1e-3
            },
        }

    def _repr_html_(self) -> str:
        return display.html("forecast", self)

    def _has_arcs(self, name: str) -> bool:
        graph = self._future.graph
        if name not in graph.members and name not in self.actions:
            graph.arcs_of(name)
        return name in graph.members

    def _next(self, name: str, *, starting: bool) -> Floats:
        future = self._future
        if not self._has_arcs(name):
            return np.zeros(self.horizon)
        if name in future.once:
            chances = (self._starts if starting else self._ends)[future.once[name]]
        elif (chances := self._repeating.get((name, starting))) is None:
            nodes = future.graph.first_nodes(name) if starting else future.graph.last_nodes(name)
            chances = self._send(future.watch([nodes]), 1, self._starts.shape[1], nodes)[0]
            self._repeating[name, starting] = chances
        return _stretch(chances, self.pace, self.horizon)

    @cached_property
    def _starts(self) -> Floats:
        """At the usual pace, as the chain's `watch_starts` lists them. This settles the horizon."""
        future, present = self._future, self._present
        if self._asked:
            return self._send(future.watch_starts, len(future.once) + 1, self._span(self._asked))
        expected = future.time_left[self._nodes] @ self._masses + len(present.coming_starts)
        expected += present.shares @ [duration.mean for duration in present.durations]
        span = min(_round_size(1.5 * expected), MAX_HORIZON)
        while True:
            starts = self._send(future.watch_starts, len(future.once) + 1, span)
            unfinished = 1 - present.finished - starts[-1].sum()
            if unfinished < self._tolerance or span >= _LONGEST_DEFAULT:
                return starts
            span *= 2

    @cached_property
    def _ends(self) -> Floats:
        return self._send(self._future.watch_ends, len(self._future.once), self._starts.shape[1])

    def _span(self, horizon: int) -> int:
        """Frames to compute at the usual pace. Few distinct sizes keep the caches useful."""
        return _round_size(horizon / self.pace + 1)

    def _send(self, watch: NodeReadout, columns: int, span: int, stops: Ints = _NO_NODES) -> Floats:
        future, present = self._future, self._present
        if span not in self._seed_spectra:
            seeds = np.zeros((len(self._nodes), span))
            for row, remaining in enumerate(present.remaining):
                seeds[row] = remaining.probabilities(span)
            seeds[-1, : len(present.coming_starts)] = present.coming_starts[:span]
            self._seed_spectra[span] = transform(seeds)
        spectra, delays = self._seed_spectra[span], future.delays(span)
        return send(
            future.moves, delays, self._nodes, spectra, watch, future.mark(stops), (columns, span)
        )


@kernel
def _stretch(chances: Floats, pace: float, horizon: int) -> Floats:
    """Spread the probability of each frame over the frames that it covers at this pace."""
    stretched = np.zeros(horizon)
    source, target, reached, density = 0, 0, 0.0, 1 / pace
    while source < len(chances) and target < horizon:
        source_end, target_end = (source + 1) * pace, target + 1.0
        edge = min(source_end, target_end)
        stretched[target] += chances[source] * (edge - reached) * density
        source, target, reached = source + (source_end == edge), target + (target_end == edge), edge
    return stretched


def _round_size(frames: float) -> int:
    """A power of two, or three quarters of one."""
    power = max(1 << int(frames - 1).bit_length(), 64)
    return power * 3 // 4 if power > 64 and frames <= power * 3 // 4 else power


def _checked(horizon: int) -> int:
    if horizon < 1:
        raise UsageError(f"A horizon must be 1 frame or more, not {horizon}.")
    if horizon > MAX_HORIZON:
        raise LimitError(f"A horizon of {horizon:,} frames is past the limit of {MAX_HORIZON:,}.")
    return int(horizon)
