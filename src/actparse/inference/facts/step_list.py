"""Forced alignment: the product of a graph with a list of steps.

A path's state is how many listed steps have begun, and whether its latest arc is part of the last
of them or is background: `2 * begun + in_step`. It changes on arriving at an arc's entry, so each
entry keeps one way out and each exit one way in, as `Graph` promises.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Ints
from actparse.data.segments import BACKGROUND
from actparse.errors import LimitError, NoParseError
from actparse.grammar.graph import Graph
from actparse.grammar.traversal import reachable
from actparse.inference.arc_labels import ArcLabels

MAX_PRODUCT = 50_000_000


class ListedGraph(NamedTuple):
    """The paths of a graph whose steps are exactly those of a list."""

    graph: Graph
    arcs: Ints  # the original of each arc
    links: Ints  # and of each link
    first: Bools  # per arc: whether the recording may begin inside it
    last: Bools  # or stop inside it


def follow_list(
    graph: Graph, labels: ArcLabels, steps: Sequence[str], open_start: Bools, open_end: Bools
) -> ListedGraph:
    """The product, pruned to what lies on a path. The flags say which arcs may be cut off."""
    states = 2 * len(steps) + 3
    if (size := states * (graph.node_count + len(graph.link_source))) > MAX_PRODUCT:
        raise LimitError(
            f"Aligning {len(steps):,} steps with this grammar needs {size:,} nodes and links, past "
            f"the limit of {MAX_PRODUCT:,}. Split the recording and its list."
        )
    dead = states - 1
    arrival = _arrivals(graph, labels, steps)
    entered = arrival[graph.arc_entry]
    occupied = np.zeros(entered.shape, dtype=bool)
    np.put_along_axis(occupied, entered, True, axis=1)
    arcs, state = np.nonzero(occupied[:, :dead])
    first = open_start[arcs] & (state == entered[arcs, 0])
    last = open_end[arcs] & (state // 2 == len(steps))
    # Numbering the product by node, and then by state, keeps its links pointing upwards.
    entry = graph.arc_entry[arcs] * states + state
    exit_ = graph.arc_exit[arcs] * states + arrival[graph.arc_exit[arcs], state]
    links, state = np.nonzero(arrival[graph.link_target] != dead)
    source = graph.link_source[links] * states + state
    target = graph.link_target[links] * states + arrival[graph.link_target[links], state]

    count, final = graph.node_count * states, graph.final * states + 2 * len(steps)
    tails, heads = np.append(source, entry), np.append(target, exit_)
    reached = reachable(count, tails, heads, np.append(0, entry[first]))
    onward = reached[tails]
    useful = reachable(count, heads[onward], tails[onward], np.append(final, entry[last])) & reached
    if not useful.any():
        raise _refusal(steps, int((np.flatnonzero(reached) % states % dead).max()) // 2)

    kept, joined = useful[entry], np.flatnonzero(useful[source] & useful[target])
    joined = joined[np.argsort(source[joined], kind="stable")]
    nodes = np.union1d(np.flatnonzero(useful), np.append(exit_[kept], [0, final]))
    originals = nodes // states
    product = replace(
        graph,
        node_count=len(nodes),
        arc_action=graph.arc_action[arcs[kept]],
        arc_entry=nodes.searchsorted(entry[kept]),
        arc_exit=nodes.searchsorted(exit_[kept]),
        arc_rules=tuple(graph.arc_rules[arc] for arc in arcs[kept].tolist()),
        link_source=nodes.searchsorted(source[joined]),
        link_target=nodes.searchsorted(target[joined]),
        link_weight=graph.link_weight[links[joined]],
        opens={rule: copies_of(marked, originals) for rule, marked in graph.opens.items()},
        closes={rule: copies_of(marked, originals) for rule, marked in graph.closes.items()},
    )
    return ListedGraph(product, arcs[kept], links[joined], first[kept], last[kept])


def copies_of(wanted: Ints, originals: Ints) -> Ints:
    """Which nodes or arcs of a product, whose `originals` are given, stand for those `wanted`."""
    return np.flatnonzero(np.isin(originals, wanted))


def _arrivals(graph: Graph, labels: ArcLabels, steps: Sequence[str]) -> Ints:
    """(nodes, states): the state after arriving at a node. The last state has broken the list."""
    state = np.arange(2 * len(steps) + 3)
    dead, begun, in_step = state[-1], state // 2, state % 2 == 1
    listed = np.array([-1, *(labels.index(step) for step in steps), -1, -1])
    label = labels.action[:, None]
    entered = np.where(label == listed[begun + 1], 2 * begun + 3, dead)
    continues = labels.joins[:, None] & in_step & (label == listed[begun])
    entered = np.where(continues, state, entered)
    entered[labels.action == labels.index(BACKGROUND)] = 2 * begun
    arrival = np.tile(state, (graph.node_count, 1))
    arrival[graph.arc_entry] = entered
    arrival[graph.final] = np.where(begun == len(steps), 2 * len(steps), dead)
    return arrival


def _refusal(steps: Sequence[str], allowed: int) -> NoParseError:
    if allowed == len(steps):
        where = f"after the last known step, {steps[-1]!r}" if steps else "without any step"
        return NoParseError(f"The grammar cannot end {where}. Complete the list of steps.")
    where = f"after {steps[allowed - 1]!r}" if allowed else "at the start"
    return NoParseError(
        f"The grammar does not allow known step {allowed + 1}, {steps[allowed]!r}, {where}. "
        "Correct the list of steps, or the grammar."
    )
