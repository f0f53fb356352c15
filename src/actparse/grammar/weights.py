"""Learning a grammar's weights from label sequences, and scoring sequences with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.grammar._paths import arcs_of, count_links, log_chance
from actparse.grammar.alignment import align
from actparse.grammar.grammar import Grammar
from actparse.grammar.graph import Graph

_ROUNDS = 3
_PIECE_LENGTH = 200
_PSEUDO_COUNT = 0.5  # for each option that has no written weight
_TRUSTS = (2.0, 8.0, 32.0, 128.0, 1e3, 1e5)  # how many observations written weights may be worth
_POOLED_TRUST = 6.0  # and the same for what all copies of a decision have in common


def learn_weights(grammar: Grammar, sequences: Iterable[Sequence[str]]) -> Graph:
    """The grammar's graph, with weights learned from label sequences without background.

    It learns alternatives, `?`, `*`, `+`, counts and the order within `&`. The weights out of
    each node sum to 1, and whatever the grammar allows keeps some. A sequence may deviate, begin
    or stop in mid-task, or hold many cycles: it counts as its closest valid one.
    """
    graph = grammar.graph
    weights = _normalised(np.exp(graph.link_weight), graph.link_source)
    if grammar.compiled.decisions:
        labels, pieces = _pieces(graph, sequences)
        arcs, decisions = arcs_of(graph), _Decisions(grammar, weights)
        for _ in range(_ROUNDS if len(pieces) else 0):
            counts = count_links(arcs, weights, labels, pieces)
            weights[decisions.links] = decisions.estimate(counts[decisions.links])
    return replace(graph, link_weight=np.log(weights))


def log_likelihoods(
    graph: Graph, sequences: Sequence[Sequence[str]], habits: Sequence[tuple[float, float]]
) -> Floats:
    """The log probability of each sequence under each habit, as (habits, sequences).

    A habit is two chances at each turn: of a slip (a skipped step, any extra action, or a jump to
    anywhere), and of the recording stopping. One that can stop may also begin in mid-task.
    """
    arcs, weights = arcs_of(graph), np.exp(graph.link_weight)
    number = {action: index for index, action in enumerate(graph.actions)}
    scores = {}
    for sequence in set(map(tuple, sequences)):
        labels = np.array([number.get(label, len(number)) for label in sequence], dtype=np.int64)
        scores[sequence] = [log_chance(arcs, weights, labels, *habit) for habit in habits]
    return np.array([scores[tuple(sequence)] for sequence in sequences]).reshape(-1, len(habits)).T


def _pieces(graph: Graph, sequences: Iterable[Sequence[str]]) -> tuple[Ints, Ints]:
    """Valid stretches of actions between known nodes, in the form that `count_links` takes."""
    found: Counter[tuple[tuple[int, ...], int, int]] = Counter()
    for sequence, times in Counter(map(tuple, sequences)).items():
        if not sequence:
            continue
        for node, steps, last in align(graph, sequence, open_start=2, open_end=2, restart=1).runs:
            # Cutting long runs bounds the memory of forward-backward.
            for start in range(0, max(len(steps), 1), _PIECE_LENGTH):
                part = list(steps[start : start + _PIECE_LENGTH])
                end = last if start + len(part) == len(steps) else int(graph.arc_exit[part[-1]])
                found[tuple(graph.arc_action[part].tolist()), node, end] += times
                node = end
    labels: list[int] = []
    rows = []
    for (actions, node, end), times in found.items():
        rows.append((len(labels), len(labels) + len(actions), node, end, times))
        labels += actions
    return np.array(labels, dtype=np.int64), np.array(rows, dtype=np.int64)


def _totals(values: Floats, groups: Ints) -> Floats:
    """For each value, the sum over its group."""
    return np.bincount(groups, values).astype(float)[groups]


def _normalised(values: Floats, groups: Ints) -> Floats:
    values = np.maximum(values, 1e-300)
    return np.maximum(values / _totals(values, groups), 1e-300)


class _Decisions:
    """The links out of decision nodes. Each array has one entry for each of them."""

    def __init__(self, grammar: Grammar, weights: Floats) -> None:
        decisions = grammar.compiled.decisions
        firsts = grammar.graph.link_source.searchsorted([decision.node for decision in decisions])
        sources: dict[tuple[int, int], int] = {}
        options: dict[tuple[int, int], int] = {}
        rows = []
        for node, (decision, first) in enumerate(zip(decisions, firsts.tolist(), strict=True)):
            source = sources.setdefault(decision.source, len(sources))
            for link, option in enumerate(decision.options, first):
                number = options.setdefault((source, option), len(options))
                rows.append((link, node, source, number, decision.written))
        self.links, self.node, self.source, self.option, written = np.array(rows).T
        self.written = written.astype(bool)
        self.prior = weights[self.links]
        self.option_count = np.bincount([source for source, _ in options])[self.source]
        self.copied = np.bincount(self.source)[self.source] > self.option_count

    def estimate(self, counts: Floats) -> Floats:
        """Weights from counts: pooled over the copies of a decision, then refined for each.

        The parts of an `&` group get one strength each (the Plackett-Luce model), so an order
        that was never seen is as likely as its parts are eager.
        """
        visits = _totals(counts, self.node) + 1e-9
        share = visits / _totals(visits * self.prior, self.source)
        trust = np.where(self.written, self._trust(counts), _PSEUDO_COUNT * self.option_count)
        padded = counts + trust * share * self.prior
        wins, offers = _totals(padded, self.option), _totals(padded, self.node)
        pooled = self.prior
        for _ in range(15):
            pooled = _normalised(pooled * wins / _totals(offers * pooled, self.option), self.node)
        refined = _normalised(counts + _POOLED_TRUST * pooled, self.node)
        return np.where(self.copied, refined, pooled)

    def _trust(self, counts: Floats) -> float:
        """The worth of the written weights under which the counts are most probable."""
        if not self.written.any():
            return 0.0
        from scipy.special import gammaln

        seen, prior = counts[self.written], self.prior[self.written]
        visits = np.bincount(self.node[self.written], seen)

        def evidence(trust: float) -> float:
            options = gammaln(seen + trust * prior) - gammaln(trust * prior)
            return float(options.sum() - (gammaln(visits + trust) - gammaln(trust)).sum())

        return max(_TRUSTS, key=evidence)
