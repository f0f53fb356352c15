"""Making the impossible merely very unlikely, so that a fact wins against lengths and scores.

These last resorts count only where nothing else agrees with the facts. Otherwise they are far
below the rounding of any probability.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND
from actparse.grammar.graph import Graph
from actparse.grammar.traversal import reverse_postorder
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.network import IntervalNetwork

# The log weight of leaving out a phase, and of a length that a duration rules out.
_LAST_RESORT = -60.0
# What a score of minus infinity counts as.
_IMPOSSIBLE_SCORE = -300.0


def of_any_length(network: IntervalNetwork, labels: ArcLabels) -> IntervalNetwork:
    """The same arcs, on which every step can last any number of frames from 1 up."""
    later_phases = labels.joins & (labels.done_before > 0) & (labels.share > 0)
    durations = [_unbounded(duration) for duration in network.durations]
    return IntervalNetwork(_with_bypasses(network.graph, later_phases), durations, network.reach)


def impossible_scores(graph: Graph, labels: ArcLabels, named: Iterable[str]) -> Floats:
    """For each of the graph's actions, what minus infinity counts as if facts name these labels."""
    wanted = np.isin(labels.action, [labels.index(label) for label in (*named, BACKGROUND)])
    scores = np.full(len(graph.actions), -np.inf)
    # No fact needs a pause, which is no share of its step.
    scores[graph.arc_action[wanted & (labels.share > 0)]] = _IMPOSSIBLE_SCORE
    return scores


def _unbounded(duration: Duration) -> Duration:
    if duration.decay and duration.table[1:].all():
        return duration
    table = duration.table if duration.decay else np.append(duration.table, 0.0)
    decay = duration.decay or 1 - 1 / len(table)
    return Duration(np.where(table > 0, table, math.exp(_LAST_RESORT)), decay)


def _with_bypasses(graph: Graph, optional: Bools) -> Graph:
    """Each optional arc moves to new nodes of its own, and a link joins its old ones."""
    before, after = graph.arc_entry[optional], graph.arc_exit[optional]
    count = graph.node_count + 2 * len(before)
    entry, exit_ = graph.arc_entry.copy(), graph.arc_exit.copy()
    entry[optional], exit_[optional] = np.arange(graph.node_count, count).reshape(2, -1)
    source = np.concatenate([graph.link_source, before, exit_[optional], before])
    target = np.concatenate([graph.link_target, entry[optional], after, after])
    weight = np.append(graph.link_weight, np.repeat([0.0, 0.0, _LAST_RESORT], len(before)))

    order = reverse_postorder(count, source, target)
    inner = order[(order != 0) & (order != graph.final)]
    number = np.argsort(np.concatenate([[0], inner, [graph.final]]))
    links = np.argsort(number[source], kind="stable")
    return replace(
        graph,
        node_count=count,
        arc_entry=number[entry],
        arc_exit=number[exit_],
        link_source=number[source[links]],
        link_target=number[target[links]],
        link_weight=weight[links],
        opens={rule: number[nodes] for rule, nodes in graph.opens.items()},
        closes={rule: number[nodes] for rule, nodes in graph.closes.items()},
    )
