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
from actparse.inference._kernels.spectra import NodeReadout, propagate, transform
from actparse.inference.forecast.chain import SemiMarkovChain
from actparse.inference.forecast.origin import ForecastOrigin
from actparse.inference.forecast.sampling import draw_futures
from actparse.jit import kernel

MAX_HORIZON = 1 << 20
# A horizon that is chosen for the user stops growing here.
_LONGEST_DEFAULT = 1 << 16
_NO_NODES = np.empty(0, dtype=np.int64)


class Forecast:
    """The posterior over the future, as of one frame.

    Get one from a tracker's `forecast`. Later frames do not change it, and each query is computed
    on first use. Arrays are by frames from now: index 0 is the boundary after the latest frame, so
    a start at 0 means that the very next frame belongs to the step. A name that is neither an
    action nor a rule raises `UsageError`.

    Attributes
    ----------
    actions, rules : tuple of str
        The names that can be asked about.
    clock : Clock
        Turns frames from now into the user's seconds.
    pace : float
        The factor by which all times to come are stretched. Above 1 is slower than usual.
    """

    def __init__(
        self,
        chain: SemiMarkovChain,
        origin: ForecastOrigin,
        clock: Clock,
        *,
        tolerance: float,
        horizon: int | None = None,
        pace: float = 1.0,
    ) -> None:
        self.actions, self.rules = chain.labels.actions, chain.labels.rules
        self.clock, self.pace = clock, pace
        self._chain, self._origin, self._tolerance = chain, origin, tolerance
        self._asked = None if horizon is None else _checked(horizon)
        self._nodes = np.append(chain.graph.arc_exit[origin.arcs], 0)
        self._masses = np.append(origin.shares, origin.coming_starts.sum())
        self._seed_spectra: dict[int, Floats] = {}
        self._repeating: dict[tuple[str, bool], Floats] = {}

    @property
    def horizon(self) -> int:
        """The length of the arrays, in frames. By default, enough for the task to be over."""
        return self._asked or round(self._starts.shape[1] * self.pace)

    def happens(self, name: str) -> float:
        """The probability that an action or rule will start again, however far ahead.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        float
        """
        if not self._in_grammar(name):
            return 0.0
        return min(float(self._chain.reaches(name)[self._nodes] @ self._masses), 1.0)

    def start(self, name: str) -> Floats:
        """When an action or rule will next start.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        (horizon,) array
            The probability at each frame from now.
        """
        return self._next(name, starting=True)

    def end(self, name: str) -> Floats:
        """When an action or rule will next end, which may be the end of a running step.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        (horizon,) array
            The probability at each frame from now.
        """
        return self._next(name, starting=False)

    def start_time(self, name: str) -> Timing:
        """`start`, with its summaries.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        Timing
            With the mean, mode and quantiles, in frames from now.
        """
        return Timing(self.start(name), self.clock)

    def end_time(self, name: str) -> Timing:
        """`end`, with its summaries.

        Parameters
        ----------
        name : str
            An action or a rule.

        Returns
        -------
        Timing
            With the mean, mode and quantiles, in frames from now.
        """
        return Timing(self.end(name), self.clock)

    def finish(self) -> Timing:
        """When the task will end.

        Returns
        -------
        Timing
            In frames from now, which is 0 if it is already over.
        """
        chances = _stretch(self._starts[-1], self.pace, self.horizon)
        chances[0] += self._origin.finished
        return Timing(chances, self.clock)

    def next_action(self) -> dict[str, float]:
        """Which action will start next.

        Returns
        -------
        dict of str to float
            Probabilities, likeliest first. What they lack of 1 is the chance that none will.
        """
        chances = self._masses @ self._chain.comes_next[self._nodes]
        order = np.argsort(-chances, kind="stable")
        return {self.actions[n]: min(float(chances[n]), 1.0) for n in order if chances[n] > 1e-15}

    def frame_probabilities(self, horizon: int | None = None) -> Floats:
        """The probability of each action in each coming frame.

        Parameters
        ----------
        horizon : int, optional
            The number of frames, by default the forecast's own.

        Returns
        -------
        (horizon, actions) array
            Rows sum to less than 1 where the task may be over.
        """
        horizon = self.horizon if horizon is None else _checked(horizon)
        labels, origin = self._chain.labels, self._origin
        changes = self._propagate(
            self._chain.activity_readout, len(self.actions), self._span(horizon)
        )
        now = np.bincount(labels.action[origin.arcs], origin.shares, len(self.actions) + 1)
        chances = now[:-1] + np.cumsum(changes.T, axis=0)
        return chances[((np.arange(horizon) + 0.5) / self.pace).astype(int)].clip(0.0, 1.0)

    def sample(
        self, n: int, rng: np.random.Generator | int | None = None, horizon: int | None = None
    ) -> list[list[Segment]]:
        """Draw whole futures, for plans that depend on several steps.

        Parameters
        ----------
        n : int
            How many.
        rng : numpy.random.Generator or int, optional
            A generator or a seed.
        horizon : int, optional
            Each stops with the step that reaches this many frames. By default, with the task.

        Returns
        -------
        list of list of Segment
            Steps by frames from now. The running one comes first, with a start of 0.
        """
        horizon = MAX_HORIZON if horizon is None else _checked(horizon)
        generator = np.random.default_rng(rng)
        return draw_futures(self._chain, self._origin, n, generator, horizon, self.pace)

    def to_json(self) -> dict[str, Any]:
        """The forecast as the command line and the server send it.

        Returns
        -------
        dict
            `time`, `pace`, `next`, `finish`, and `starts` for each action with a chance of 0.1%
            or more. Times are seconds on the user's clock.
        """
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

    def _in_grammar(self, name: str) -> bool:
        graph = self._chain.graph
        if name not in graph.members and name not in self.actions:
            graph.arcs_of(name)
        return name in graph.members

    def _next(self, name: str, *, starting: bool) -> Floats:
        chain = self._chain
        if not self._in_grammar(name):
            return np.zeros(self.horizon)
        if name in chain.once:
            chances = (self._starts if starting else self._ends)[chain.once[name]]
        elif (chances := self._repeating.get((name, starting))) is None:
            nodes = chain.graph.first_nodes(name) if starting else chain.graph.last_nodes(name)
            chances = self._propagate(chain.readout([nodes]), 1, self._starts.shape[1], nodes)[0]
            self._repeating[name, starting] = chances
        return _stretch(chances, self.pace, self.horizon)

    @cached_property
    def _starts(self) -> Floats:
        """At the usual pace, in the columns of `start_readout`. This settles the horizon."""
        chain, origin = self._chain, self._origin
        if self._asked:
            return self._propagate(
                chain.start_readout, len(chain.once) + 1, self._span(self._asked)
            )
        expected = chain.time_left[self._nodes] @ self._masses + len(origin.coming_starts)
        expected += origin.shares @ [duration.mean for duration in origin.durations]
        span = min(_round_size(1.5 * expected), MAX_HORIZON)
        while True:
            starts = self._propagate(chain.start_readout, len(chain.once) + 1, span)
            unfinished = 1 - origin.finished - starts[-1].sum()
            if unfinished < self._tolerance or span >= _LONGEST_DEFAULT:
                return starts
            span *= 2

    @cached_property
    def _ends(self) -> Floats:
        return self._propagate(
            self._chain.end_readout, len(self._chain.once), self._starts.shape[1]
        )

    def _span(self, horizon: int) -> int:
        """Frames to compute at the usual pace. Few distinct sizes keep the caches useful."""
        return _round_size(horizon / self.pace + 1)

    def _propagate(
        self, readout: NodeReadout, columns: int, span: int, stops: Ints = _NO_NODES
    ) -> Floats:
        chain, origin = self._chain, self._origin
        if span not in self._seed_spectra:
            seeds = np.zeros((len(self._nodes), span))
            for row, residuals in enumerate(origin.residuals):
                seeds[row] = residuals.probabilities(span)
            seeds[-1, : len(origin.coming_starts)] = origin.coming_starts[:span]
            self._seed_spectra[span] = transform(seeds)
        spectra, delays = self._seed_spectra[span], chain.delays(span)
        return propagate(
            chain.edges, delays, self._nodes, spectra, readout, chain.mark(stops), (columns, span)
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
