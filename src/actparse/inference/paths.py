"""Single parses: the best one, and draws from the posterior."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from actparse.arrays import Ints
from actparse.data.segments import Segment
from actparse.grammar.graph import Graph
from actparse.inference._kernels.traceback import (
    AT_NODE,
    BEST,
    DRAW,
    FINISHED,
    WALKER,
    tolerance,
    traceback_index,
    walk_block,
)
from actparse.inference._passes import Pass
from actparse.inference.arc_labels import ArcLabels

# For each node, the rules that open (True) or close there.
_Marks = dict[int, list[tuple[str, bool]]]


class Path(NamedTuple):
    """One parse, as a way through the graph.

    Attributes
    ----------
    arcs, starts, ends : (n,) int array
        The arcs in order, each on the frames `[start, end)`.
    rules : list of Segment
        The occurrences of rules, by start.
    """

    arcs: Ints
    starts: Ints
    ends: Ints
    rules: list[Segment]

    def segments(self, labels: ArcLabels) -> list[Segment]:
        """The arcs joined into steps."""
        return labels.segments(np.column_stack([self.arcs, self.starts, self.ends]))


def trace_paths(
    forward: Pass, count: int, rng: np.random.Generator, *, rules: bool = True
) -> list[Path]:
    """Walk back through a finished forward pass: along its best path, or at random."""
    problem = forward.problem
    network, graph = problem.network, problem.network.graph
    walkers = _place_walkers(forward, count, rng)
    marks, mode = _marks(graph) if rules else {}, BEST if forward.best else DRAW
    index = traceback_index(forward.arrays, marks, problem.earlier)
    last_frames = [end for _, end in problem.blocks]
    visits: list[Ints] = [np.empty((0, 4), dtype=np.int64)]
    while (walking := walkers["arc"] != FINISHED).any():
        block = int(np.searchsorted(last_frames, walkers["time"][walking].max()))
        begin, end = problem.blocks[block]
        scores = problem.scores(begin, end, by_start=True)
        tables = network.tables, network.tables if problem.later is None else network.survival
        rows, seed = forward.rows(block), int(rng.integers(2**32))
        visits.append(
            walk_block(forward.arrays, index, *tables, scores, rows, begin, walkers, seed, mode)
        )
        del rows  # The next block needs the room.
        if not problem.kept:
            forward.report("Tracing arcs", len(last_frames) - block)

    in_order = np.concatenate(visits)[::-1]
    in_order = in_order[np.argsort(in_order[:, 0], kind="stable")]
    cuts = np.searchsorted(in_order[:, 0], np.arange(count + 1))
    paths = [_path(graph, marks, in_order[cuts[n] : cuts[n + 1], 1:]) for n in range(count)]
    if (originals := problem.original_arcs) is None:
        return paths
    return [path._replace(arcs=originals[path.arcs]) for path in paths]


def _place_walkers(forward: Pass, count: int, rng: np.random.Generator) -> np.ndarray:
    problem, endings = forward.problem, forward.endings
    if forward.best:
        chosen = np.full(count, endings.argmax())
    else:
        shares = np.exp(endings - endings.max())
        chosen = rng.choice(len(shares), size=count, p=shares / shares.sum())
    length = len(problem.evidence)
    walkers = np.zeros(count, dtype=WALKER)
    walkers["cut_off"] = cut_off = chosen > length
    walkers["arc"] = np.where(cut_off, chosen - length - 1, AT_NODE)
    walkers["node"] = problem.network.graph.final
    walkers["time"] = walkers["end"] = np.minimum(chosen, length)
    walkers["fallback_gap"] = -np.inf
    if problem.later is not None:
        weights = endings[chosen[cut_off]] - problem.later[walkers["arc"][cut_off]]
        walkers["gap"][cut_off] = -weights
        needs = map(tolerance, weights) if forward.best else rng.random(len(weights))
        walkers["need"][cut_off] = list(needs)
    return walkers


def _marks(graph: Graph) -> _Marks:
    marks = defaultdict(list)
    for opening, nodes_by_rule in ((False, graph.closes), (True, graph.opens)):
        for rule, nodes in nodes_by_rule.items():
            for node in nodes.tolist():
                marks[node].append((rule, opening))
    return dict(marks)


def _path(graph: Graph, marks: _Marks, visits: Ints) -> Path:
    arcs, starts, ends = visits[visits[:, 0] >= 0].T
    return Path(arcs, starts, ends, _rule_occurrences(graph, marks, visits) if marks else [])


def _rule_occurrences(graph: Graph, marks: _Marks, visits: Ints) -> list[Segment]:
    """A path may also begin, stop or jump inside a rule, so its arcs have a say too."""
    rules: list[Segment] = []
    running: dict[str, int] = {}
    around: tuple[str, ...] = ()
    now = 0

    def begin(rule: str) -> None:
        running[rule] = len(rules)
        rules.append(Segment(rule, now, now))

    def finish(rule: str) -> None:
        if (index := running.pop(rule, None)) is not None:
            rules[index] = Segment(rule, rules[index].start, now)

    for item, now, end in visits.tolist():
        if item < 0:
            for rule, opening in marks[~item]:
                finish(rule)
                if opening:
                    begin(rule)
            around = ()
            continue
        if graph.arc_rules[item] != around:
            around = graph.arc_rules[item]
            for rule in running.keys() - set(around):
                finish(rule)
            for rule in around:
                if rule not in running:
                    begin(rule)
        now = end
    for rule in list(running):
        finish(rule)
    return rules
