"""From one frame's scores to a belief about actions and rules."""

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
from actparse.inference.online.filter import FilterNetwork, ForwardFilter
from actparse.inference.online.history import FrameEstimate
from actparse.jit import bare_kernel

MAX_LAG = 100_000
# The arcs so far are traced when the likeliest arc changes, and every this many frames.
_TRACE_EVERY = 16


@bare_kernel
def _add_up(shares: Floats, arcs: Ints, groups: Ints, out: Floats) -> None:
    out[:] = 0.0
    for index in range(len(arcs)):
        out[groups[index]] = min(out[groups[index]] + shares[arcs[index]], 1.0)


class DecodingGraph:
    """What all trackers of one task share. Forecasts use `future`, which has the same arcs."""

    def __init__(
        self, network: IntervalNetwork, naming: ArcLabels, future: IntervalNetwork | None = None
    ) -> None:
        self.network, self.naming = network, naming
        self.live = FilterNetwork(network)
        self._future_network = future or network
        self.arcs = np.arange(len(naming.action))
        self.action_arcs = [self.arcs[naming.action == n] for n in range(len(naming.actions) + 1)]
        members = [network.graph.members[rule] for rule in naming.rules]
        self.rule_arcs: Ints = np.concatenate([np.empty(0, dtype=np.int64), *members])
        self.arc_rule: Ints = np.repeat(np.arange(len(members)), [len(arcs) for arcs in members])

    @cached_property
    def chain(self) -> SemiMarkovChain:
        """The task with no evidence."""
        return SemiMarkovChain(self._future_network, self.naming)


class OnlineDecoder:
    """One stream through a `DecodingGraph`."""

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
        self.filter = ForwardFilter(task.live, begins, earlier, max(int(lag), 1))
        self._leader = -1

    def update(
        self,
        frames: Floats,
        starts: Floats | None,
        ends: Floats | None,
        intervals: Floats | None = None,
    ) -> FrameEstimate:
        """Take (n, graph actions) scores, and give the belief after the last of them."""
        task, naming = self.task, self.task.naming
        self.filter.take(frames, starts, ends, intervals)
        shares, chances = self.filter.shares, np.empty(len(naming.actions) + 1)
        in_rules = np.empty(len(naming.rules))
        _add_up(shares, task.arcs, naming.action, chances)
        _add_up(shares, task.rule_arcs, task.arc_rule, in_rules)
        rules = dict(zip(naming.rules, in_rules.tolist(), strict=True))
        action = int(chances.argmax())
        if shares[-2] + shares[-1] > chances[action]:
            self._leader = -1
            return FrameEstimate(None, chances[:-1], 0.0, rules=rules)

        arcs, latest, continues = task.action_arcs[action], None, False
        progress, leader = self.filter.progress(arcs, naming.done_before, naming.share)
        if leader != self._leader or self.filter.frames % _TRACE_EVERY < len(frames):
            latest, continues = self._named(*self.filter.trace(leader))
        self._leader = leader
        return FrameEstimate(naming.label(action), chances[:-1], progress, latest, continues, rules)

    def probabilities(self, frames: Floats, starts: Floats | None, ends: Floats | None) -> Floats:
        """Take (n, graph actions) scores, and give only each frame's action probabilities."""
        naming = self.task.naming
        is_action = naming.action[:, None] == np.arange(len(naming.actions))
        return self.filter.take(frames, starts, ends)[:, :-2] @ is_action.astype(float)

    def draw_latest(self, count: int) -> list[tuple[list[Segment], bool]]:
        """Posterior draws of a belief's `arcs` and `continues`."""
        rng = np.random.default_rng(self.filter.frames)
        return [self._named(*drawn) for drawn in self.filter.draw(count, rng)]

    def _named(self, path: Ints, cut: bool) -> tuple[list[Segment], bool]:
        naming = self.task.naming
        return naming.segments(path), cut or bool(naming.joins[path[0, 0]])

    def origin(self, least: float) -> ForecastOrigin:
        """What a forecast starts from. Arcs less probable than `least` are left out."""
        return _origin(self.filter, least)

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        return {"filter": self.filter.snapshot(), "leader": self._leader}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from `snapshot`."""
        self.filter.restore(snapshot["filter"])
        self._leader = int(snapshot["leader"])


def _origin(live: ForwardFilter, least: float) -> ForecastOrigin:
    """The arcs that are left out give their probability to the others."""
    network, shares = live.live.network, live.shares
    arcs = np.flatnonzero(shares[:-2] > least)
    kept = shares[arcs].sum() + shares[-2:].sum()
    return ForecastOrigin(
        arcs=arcs,
        durations=[network.durations[action] for action in network.graph.arc_action[arcs]],
        entries=[live.entries(arc) - math.log(kept) for arc in arcs.tolist()],
        just_ended=live.just_ended(arcs) / kept,
        shares=shares[arcs] / kept,
        coming_starts=live.coming_starts() / kept,
        finished=float(shares[-2] / kept),
    )
