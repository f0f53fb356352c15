"""From one frame's scores to a belief about actions and rules."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import Segment
from actparse.errors import UsageError
from actparse.inference._filter import Filter, LiveNetwork
from actparse.inference._future import Future
from actparse.inference._network import Network
from actparse.inference._present import Present, take_present
from actparse.inference._weights import log_weights
from actparse.inference.naming import Naming
from actparse.inference.story import Belief
from actparse.jit import bare_kernel

MAX_LAG = 100_000
# The steps so far are traced when the likeliest step changes, and every this many frames.
_TRACE_EVERY = 16


@bare_kernel
def _add_up(shares: Floats, steps: Ints, groups: Ints, out: Floats) -> None:
    out[:] = 0.0
    for index in range(len(steps)):
        out[groups[index]] = min(out[groups[index]] + shares[steps[index]], 1.0)


class LiveTask:
    """What all trackers of one task share. Forecasts use `future`, which has the same steps."""

    def __init__(self, network: Network, naming: Naming, future: Network | None = None) -> None:
        self.network, self.naming = network, naming
        self.live = LiveNetwork(network)
        self._future_network = future or network
        self.steps = np.arange(len(naming.action))
        self.action_steps = [self.steps[naming.action == n] for n in range(len(naming.actions) + 1)]
        members = [network.graph.members[rule] for rule in naming.rules]
        self.rule_steps: Ints = np.concatenate([np.empty(0, dtype=np.int64), *members])
        self.step_rule: Ints = np.repeat(np.arange(len(members)), [len(steps) for steps in members])

    @cached_property
    def future(self) -> Future:
        """The task with no evidence."""
        return Future(self._future_network, self.naming)


class Follower:
    """One stream through a `LiveTask`."""

    def __init__(
        self,
        task: LiveTask,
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
        self.filter = Filter(task.live, begins, earlier, max(int(lag), 1))
        self._leader = -1

    def update(
        self,
        frames: Floats,
        starts: Floats | None,
        ends: Floats | None,
        intervals: Floats | None = None,
    ) -> Belief:
        """Take (n, graph actions) scores, and give the belief after the last of them."""
        task, naming = self.task, self.task.naming
        self.filter.take(frames, starts, ends, intervals)
        shares, chances = self.filter.shares, np.empty(len(naming.actions) + 1)
        in_rules = np.empty(len(naming.rules))
        _add_up(shares, task.steps, naming.action, chances)
        _add_up(shares, task.rule_steps, task.step_rule, in_rules)
        rules = dict(zip(naming.rules, in_rules.tolist(), strict=True))
        action = int(chances.argmax())
        if shares[-2] + shares[-1] > chances[action]:
            self._leader = -1
            return Belief(None, chances[:-1], 0.0, rules=rules)

        steps, latest, continues = task.action_steps[action], None, False
        progress, leader = self.filter.progress(steps, naming.done_before, naming.share)
        if leader != self._leader or self.filter.frames % _TRACE_EVERY < len(frames):
            latest, continues = self._named(*self.filter.trace(leader))
        self._leader = leader
        return Belief(naming.label(action), chances[:-1], progress, latest, continues, rules)

    def probabilities(self, frames: Floats, starts: Floats | None, ends: Floats | None) -> Floats:
        """Take (n, graph actions) scores, and give only each frame's action probabilities."""
        naming = self.task.naming
        is_action = naming.action[:, None] == np.arange(len(naming.actions))
        return self.filter.take(frames, starts, ends)[:, :-2] @ is_action.astype(float)

    def draw_latest(self, count: int) -> list[tuple[list[Segment], bool]]:
        """Posterior draws of a belief's `steps` and `continues`."""
        rng = np.random.default_rng(self.filter.frames)
        return [self._named(*drawn) for drawn in self.filter.draw(count, rng)]

    def _named(self, path: Ints, cut: bool) -> tuple[list[Segment], bool]:
        naming = self.task.naming
        return naming.segments(path.tolist()), cut or bool(naming.joins[path[0, 0]])

    def present(self, least: float) -> Present:
        """What a forecast starts from. Steps less probable than `least` are left out."""
        return take_present(self.filter, least)

    def snapshot(self) -> dict[str, Any]:
        """A copy of all that changes."""
        return {"filter": self.filter.snapshot(), "leader": self._leader}

    def restore(self, snapshot: dict[str, Any]) -> None:
        """Continue from `snapshot`."""
        self.filter.restore(snapshot["filter"])
        self._leader = int(snapshot["leader"])
