"""Online decoding: from each frame's scores to the present action and the latest steps."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import Segment
from actparse.errors import UsageError
from actparse.inference._weights import log_weights
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.forecast.chain import SemiMarkovChain
from actparse.inference.forecast.origin import ForecastOrigin
from actparse.inference.network import IntervalNetwork
from actparse.inference.online.facts import FactFilter
from actparse.inference.online.filter import FilterNetwork, ForwardFilter
from actparse.inference.online.history import FrameEstimate
from actparse.jit import bare_kernel

MAX_LAG = 100_000
# The steps so far are traced when the likeliest arc changes, and every this many frames.
_TRACE_EVERY = 16


@bare_kernel
def _add_up(shares: Floats, arcs: Ints, first: Ints, actions: int, out: Floats) -> int:
    """Group g has the `arcs` from `first[g]` to `first[g + 1]`, and the first groups are `actions`.

    Returns the likeliest of those, or -1 if the task is more likely not under way.
    """
    for group in range(len(out)):
        total = 0.0
        for arc in arcs[first[group] : first[group + 1]]:
            total += shares[arc]
        out[group] = min(total, 1.0)
    leader = 0
    for action in range(actions):
        leader = action if out[action] > out[leader] else leader
    return -1 if shares[-2] + shares[-1] > out[leader] else leader


class DecodingGraph:
    """What all decoders of one task share.

    Forecasts run on `forecast_network`, which has the same arcs but may link them otherwise.
    """

    def __init__(
        self,
        network: IntervalNetwork,
        labels: ArcLabels,
        forecast_network: IntervalNetwork | None = None,
    ) -> None:
        self.network, self.labels = network, labels
        self.augmented = FilterNetwork(network)
        self._forecast_network = forecast_network or network
        self.arcs = np.arange(len(labels.action))
        self.action_arcs = [self.arcs[labels.action == n] for n in range(len(labels.actions) + 1)]
        members = [network.graph.members[rule] for rule in labels.rules]
        groups = [*self.action_arcs, *members]
        self.grouped_arcs: Ints = np.concatenate(groups).astype(np.uint32)
        self.first_of_group: Ints = np.cumsum([0, *map(len, groups)])

    @cached_property
    def chain(self) -> SemiMarkovChain:
        """The task with no evidence."""
        return SemiMarkovChain(self._forecast_network, self.labels)


class OnlineDecoder:
    """One stream through a `DecodingGraph`. The arguments are those of `Parser.track`."""

    def __init__(
        self,
        task: DecodingGraph,
        start_weights: ArrayLike | None = None,
        open_start: ArrayLike | None = None,
        lag: int = 1,
    ) -> None:
        if not 0 <= lag <= MAX_LAG:
            raise UsageError(f"The lag must be from 0 to {MAX_LAG:,} frames, not {lag}.")
        begins = log_weights([1.0] if start_weights is None else start_weights, "start_weights")
        if not (begins > -np.inf).any():
            raise UsageError("start_weights needs a weight above 0.")
        earlier = None if open_start is None else task.network.entered_earlier(open_start)
        self.task = task
        self.filter = ForwardFilter(task.augmented, begins, earlier, max(int(lag), 1))
        self.known = FactFilter(self.filter, task.labels)
        self._likeliest_arc = -1

    def update(
        self,
        frames: Floats,
        starts: Floats | None,
        ends: Floats | None,
        intervals: Floats | None = None,
    ) -> FrameEstimate:
        """Take a frame's (1, graph actions) scores, which it keeps, and give the estimate."""
        self.known.take((frames, starts, ends, intervals))
        return self._estimate()

    def observe(self, action: str, frame: int) -> FrameEstimate | None:
        """Take the fact that `frame` belongs to `action`. None if that frame is still to come."""
        self.known.observe(action, frame)
        if frame >= self.filter.frames:
            return None
        self._likeliest_arc = -1
        return self._estimate()

    def follow(self, other: OnlineDecoder) -> None:
        """Go on from where another decoder is, with the facts that it awaits."""
        self.filter.restore(other.filter.snapshot())
        self.known.restore(None)
        self.known.facts = dict(other.known.facts)

    def _estimate(self) -> FrameEstimate:
        task, labels = self.task, self.task.labels
        sums, count = np.empty(len(task.first_of_group) - 1), len(task.action_arcs)
        action = _add_up(self.filter.shares, task.grouped_arcs, task.first_of_group, count, sums)
        chances, rules = (
            sums[: count - 1],
            dict(zip(labels.rules, sums[count:].tolist(), strict=True)),
        )
        if action < 0:
            self._likeliest_arc = -1
            return FrameEstimate(None, chances, 0.0, rules=rules)

        arcs, latest, continues = task.action_arcs[action], None, False
        progress, likeliest_arc = self.filter.progress(arcs, labels.done_before, labels.share)
        if likeliest_arc != self._likeliest_arc or self.filter.frames % _TRACE_EVERY == 0:
            latest, continues = self._as_steps(*self.filter.trace(likeliest_arc))
        self._likeliest_arc = likeliest_arc
        return FrameEstimate(labels.label(action), chances, progress, latest, continues, rules)

    def probabilities(self, frames: Floats, starts: Floats | None, ends: Floats | None) -> Floats:
        """Take (n, graph actions) scores, and give only each frame's action probabilities."""
        labels = self.task.labels
        is_action = labels.action[:, None] == np.arange(len(labels.actions))
        return self.filter.take(frames, starts, ends)[:, :-2] @ is_action.astype(float)

    def draw_latest(self, count: int) -> list[tuple[list[Segment], bool]]:
        """Posterior draws of a `FrameEstimate`'s `steps` and `continues`."""
        rng = np.random.default_rng(self.filter.frames)
        return [self._as_steps(*drawn) for drawn in self.filter.draw(count, rng)]

    def _as_steps(self, path: Ints, cut: bool) -> tuple[list[Segment], bool]:
        labels = self.task.labels
        return labels.segments(path), cut or bool(labels.joins[path[0, 0]])

    def origin(self, least: float) -> ForecastOrigin:
        """What a forecast starts from. Arcs less probable than `least` are left out."""
        return _origin(self.filter, least)

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        return {
            "filter": self.filter.snapshot(),
            "leader": self._likeliest_arc,
            "known": self.known.snapshot(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from `snapshot`."""
        self.filter.restore(snapshot["filter"])
        self.known.restore(snapshot.get("known"))
        self._likeliest_arc = int(snapshot["leader"])


def _origin(forward: ForwardFilter, least: float) -> ForecastOrigin:
    """The arcs that are left out give their probability to the others."""
    network, shares = forward.augmented.network, forward.shares
    arcs = np.flatnonzero(shares[:-2] > least)
    kept = shares[arcs].sum() + shares[-2:].sum()
    return ForecastOrigin(
        arcs=arcs,
        durations=[network.durations[action] for action in network.graph.arc_action[arcs]],
        entries=[forward.entries(arc) - math.log(kept) for arc in arcs.tolist()],
        just_ended=forward.just_ended(arcs) / kept,
        shares=shares[arcs] / kept,
        coming_starts=forward.coming_starts() / kept,
        finished=float(shares[-2] / kept),
    )
