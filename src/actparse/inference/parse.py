"""Everything that can be asked about one recording."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actparse import display
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.segments import BACKGROUND, Segment
from actparse.errors import UsageError
from actparse.inference._failure import no_parse_error
from actparse.inference._joint import joint
from actparse.inference._passes import ParseProblem, Pass, log_sum
from actparse.inference._posterior import Posterior
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.levels import arcs_at_depth, likeliest
from actparse.inference.paths import Path, trace_paths

# Occupancy is a running sum, in which terms under exp(-50) are lost to rounding.
_OCCUPANCY_FLOOR = -50.0


class Parse:
    """The exact posterior over parses of T frames. Each result is computed on first use.

    A `name` is an action or a rule. Where the recording may begin or stop inside an arc, that
    arc counts as starting at 0 or ending at T.
    """

    def __init__(self, problem: ParseProblem) -> None:
        self.actions = tuple(problem.evidence.actions)
        self.graph = problem.network.graph
        self.length = len(problem.evidence)
        self._problem, self._labels = problem, ArcLabels.plain(self.graph)
        self._posterior = Posterior(problem)
        self._timings: dict[str, Floats] = {}

    @property
    def log_evidence(self) -> float:
        """The log of the total weight of all parses."""
        return self._posterior.log_evidence

    @cached_property
    def best(self) -> Path:
        """The single most probable derivation, with its timings."""
        forward = Pass(self._problem, best=True)
        if not math.isfinite(forward.endings.max()):
            raise no_parse_error(self._problem)
        return trace_paths(forward, 1, np.random.default_rng(0))[0]

    @cached_property
    def segments(self) -> list[Segment]:
        """The actions of the best parse."""
        return self.best.segments(self._labels)

    @cached_property
    def frame_probabilities(self) -> Floats:
        """(T, actions). A row sums to less than 1 where the task may not be under way."""
        return self.activity(self.actions)

    def activity(self, names: Sequence[str]) -> Floats:
        """(T, len(names)): the probability that each action or rule is going on."""
        return self.arc_activity([self._members(name) for name in names])

    def arc_activity(self, members: Sequence[Ints]) -> Floats:
        """(T, len(members)): the probability that one of each group of graph arcs is going on."""
        entries = [self.graph.arc_entry[arcs] for arcs in members]
        exits = [self.graph.arc_exit[arcs] for arcs in members]
        changes = self._posterior.node_sums(entries, exits, floor=_OCCUPANCY_FLOOR)[:-1]
        changes[:1] += [self._posterior.begun_earlier(arcs) for arcs in members]
        return np.clip(np.cumsum(changes, axis=0, out=changes), 0.0, 1.0, out=changes)

    def active(self, name: str) -> Floats:
        """(T,): the probability that `name` is going on."""
        return self.activity([name])[:, 0]

    def start(self, name: str) -> Floats:
        """(T + 1,): the probability of a start at each boundary. Sums to the expected count."""
        return self._timing(name)[:, 0].copy()

    def end(self, name: str) -> Floats:
        """(T + 1,): the probability of an end at each boundary. Sums to the expected count."""
        return self._timing(name)[:, 1].copy()

    def expected_count(self, name: str) -> float:
        """The mean number of occurrences."""
        return float(self._timing(name)[:, 0].sum())

    def happens(self, name: str) -> float:
        """The probability of at least one occurrence."""
        problem, arcs = self._problem, self._members(name)
        if name not in self.graph.members or not problem.network.repeats(name):
            return min(self.expected_count(name), 1.0)
        barred = np.append(self.graph.first_nodes(name), self.graph.arc_entry[arcs])
        others = ~np.isin(self.graph.arc_entry, barred)
        without = replace(
            problem,
            network=problem.network.avoiding(barred),
            earlier=None if problem.earlier is None else problem.earlier[others],
            later=None if problem.later is None else problem.later[others],
        )
        return max(0.0, -math.expm1(log_sum(Pass(without).endings) - self.log_evidence))

    def joint(self, name: str) -> Floats:
        """(T + 1, T + 1): the probability of an occurrence on `[start, end)`.

        Occurrences that the recording cuts off are left out.
        """
        self._members(name)
        if name not in self.graph.members:
            return np.zeros((self.length + 1, self.length + 1))
        return joint(self._posterior, name)

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> list[list[Segment]]:
        """`n` parses drawn from the posterior."""
        return [path.segments(self._labels) for path in self.sample_paths(n, rng)]

    def sample_paths(self, n: int, rng: np.random.Generator | int | None = None) -> list[Path]:
        """`n` draws from the posterior, with their graph arcs and rules."""
        if n < 0:
            raise UsageError(f"The number of samples must be 0 or more, not {n}.")
        _ = self.log_evidence
        return trace_paths(self._posterior.forward, n, np.random.default_rng(rng))

    def labels(self, level: int | Sequence[str] | None = None) -> list[str]:
        """The most probable label of each frame, which need not form a valid parse.

        `level` is a depth in the hierarchy (0 is the task itself), or the actions and rules to
        choose among. The default is actions. Where none of them is likeliest, it is background.
        """
        if level is None:
            return likeliest(self.actions, self.frame_probabilities, BACKGROUND)
        if not isinstance(level, int):
            return likeliest(level, self.activity(level), BACKGROUND)
        graph = self.graph
        arcs = zip(graph.arc_rules, graph.arc_action, strict=True)
        groups = arcs_at_depth(((*rules, graph.actions[n]) for rules, n in arcs), level)
        return likeliest(groups, self.arc_activity(list(groups.values())), BACKGROUND)

    def _repr_html_(self) -> str:
        return display.html("parse", self)

    def _members(self, name: str) -> Ints:
        """An action that has scores but is not in the grammar has no arcs."""
        if name in self.actions and name not in self.graph.members:
            return np.empty(0, dtype=np.int64)
        return self.graph.arcs_of(name)

    def _timing(self, name: str) -> Floats:
        if name not in self._timings:
            arcs, graph = self._members(name), self.graph
            known = name in graph.members
            nodes = [graph.first_nodes(name), graph.last_nodes(name)] if known else [arcs, arcs]
            timing = self._posterior.node_sums(nodes)
            timing[0, 0] += self._posterior.begun_earlier(arcs)
            timing[-1, 1] += self._posterior.cut_off(arcs)
            self._timings[name] = timing
        return self._timings[name]
