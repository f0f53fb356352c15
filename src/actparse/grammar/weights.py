"""Learning a grammar's weights from label sequences, and scoring sequences with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.grammar._kernels import count_links, kernel_graph, log_likelihood
from actparse.grammar.alignment import align
from actparse.grammar.grammar import Grammar
from actparse.grammar.graph import Graph
from actparse.grammar.settings import DEFAULT_INDUCTION, InductionSettings

_PIECE_LENGTH = 200
_POOLING_ITERATIONS = 15


def learn_weights(
    grammar: Grammar,
    sequences: Iterable[Sequence[str]],
    *,
    settings: InductionSettings = DEFAULT_INDUCTION,
) -> Graph:
    """Learn the probabilities of a grammar's choices from label sequences.

    It learns alternatives, `?`, `*`, `+`, counts and the order within `&`. Written weights count
    for as much as the labels bear them out.

    Parameters
    ----------
    grammar : Grammar
        The structure, which stays as it is.
    sequences : iterable of sequence of str
        One label per step, without background. A sequence may deviate, begin or stop in mid-task,
        or hold many cycles: it counts as its closest valid one.
    settings : InductionSettings, optional
        The tuned constants.

    Returns
    -------
    Graph
        The grammar's graph, which `Parser` takes in its place. The weights out of each node sum
        to 1, and whatever the grammar allows keeps some.

    Examples
    --------
    >>> graph = learn_weights(Grammar.from_text("S -> a | b"), [["a"]] * 4)
    >>> np.exp(graph.link_weight).round(2).min().item()
    0.1
    """
    graph = grammar.graph
    weights = _normalised(np.exp(graph.link_weight), graph.link_source)
    if grammar.compiled.decisions:
        labels, pieces = _pieces(graph, sequences, settings)
        arrays, decisions = kernel_graph(graph), _Decisions(grammar, weights, settings)
        for _ in range(settings.weight_rounds if len(pieces) else 0):
            counts = count_links(arrays, weights, labels, pieces)
            weights[decisions.links] = decisions.estimate(counts[decisions.links])
    return replace(graph, link_weight=np.log(weights))


def log_likelihoods(
    graph: Graph, sequences: Sequence[Sequence[str]], noise_models: Sequence[tuple[float, float]]
) -> Floats:
    """(noise models, sequences): the log probability of each sequence under each noise model.

    A noise model is two chances at each turn: of a slip (a skipped step, any extra action, or a
    jump to anywhere), and of the recording stopping. One that can stop may also begin in mid-task.
    """
    arrays, weights = kernel_graph(graph), np.exp(graph.link_weight)
    number = {action: index for index, action in enumerate(graph.actions)}
    scores = {}
    for sequence in set(map(tuple, sequences)):
        labels = np.array([number.get(label, len(number)) for label in sequence], dtype=np.int64)
        scores[sequence] = [
            log_likelihood(arrays, weights, labels, *noise) for noise in noise_models
        ]
    return (
        np.array([scores[tuple(sequence)] for sequence in sequences])
        .reshape(-1, len(noise_models))
        .T
    )


def _pieces(
    graph: Graph, sequences: Iterable[Sequence[str]], settings: InductionSettings
) -> tuple[Ints, Ints]:
    """Valid stretches of actions between known nodes, in the form that `count_links` takes."""
    found: Counter[tuple[tuple[int, ...], int, int]] = Counter()
    for sequence, times in Counter(map(tuple, sequences)).items():
        if not sequence:
            continue
        cut, restart = settings.cut_cost, settings.restart_cost
        alignment = align(graph, sequence, open_start=cut, open_end=cut, restart=restart)
        for node, arcs, last in alignment.paths:
            # Cutting long paths bounds the memory of forward-backward.
            for start in range(0, max(len(arcs), 1), _PIECE_LENGTH):
                part = list(arcs[start : start + _PIECE_LENGTH])
                end = last if start + len(part) == len(arcs) else int(graph.arc_exit[part[-1]])
                found[tuple(graph.arc_action[part].tolist()), node, end] += times
                node = end
    labels: list[int] = []
    rows = []
    # Sorted, so that not even rounding depends on the order of the sequences.
    for (actions, node, end), times in sorted(found.items()):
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

    def __init__(self, grammar: Grammar, weights: Floats, settings: InductionSettings) -> None:
        self.settings = settings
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
        that was never seen is as likely as its parts make it.
        """
        visits = _totals(counts, self.node) + 1e-9
        share = visits / _totals(visits * self.prior, self.source)
        strength = np.where(
            self.written,
            self._written_strength(counts),
            self.settings.pseudo_count * self.option_count,
        )
        padded = counts + strength * share * self.prior
        wins, offers = _totals(padded, self.option), _totals(padded, self.node)
        pooled = self.prior
        for _ in range(_POOLING_ITERATIONS):
            pooled = _normalised(pooled * wins / _totals(offers * pooled, self.option), self.node)
        refined = _normalised(counts + self.settings.pooled_strength * pooled, self.node)
        return np.where(self.copied, refined, pooled)

    def _written_strength(self, counts: Floats) -> float:
        """How many observations the written weights are worth, by marginal likelihood."""
        if not self.written.any():
            return 0.0
        from scipy.special import gammaln

        seen, prior = counts[self.written], self.prior[self.written]
        visits = np.bincount(self.node[self.written], seen)

        def evidence(strength: float) -> float:
            options = gammaln(seen + strength * prior) - gammaln(strength * prior)
            return float(options.sum() - (gammaln(visits + strength) - gammaln(strength)).sum())

        return max(self.settings.written_strengths, key=evidence)
