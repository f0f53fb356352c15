"""Adding background, the time that belongs to no step, to a graph."""

from __future__ import annotations

import math

from actparse.data.segments import BACKGROUND
from actparse.grammar.builder import GraphBuilder
from actparse.grammar.graph import Graph


def allow_background(
    builder: GraphBuilder,
    node: int,
    background: tuple[int, int],
    rate: float,
    *,
    repeats: bool = False,
) -> int:
    """Let `background`, given by its first and last nodes, follow `node` with the chance `rate`.

    Returns the node that is reached with or without it. If it `repeats`, it may follow itself with
    the same chance.
    """
    (first, last), after = background, builder.node()
    if repeats:
        builder.link(node, node := builder.node())
    builder.link(node, first, rate)
    builder.link(last, node if repeats else after)
    builder.link(node, after, 1 - rate)
    return after


def with_background(graph: Graph, *, before: bool, between: bool, after: bool) -> Graph:
    """`graph` with repeatable background, at even odds, before, between or after its steps.

    Background between steps may also come before the first and after the last. The arcs of `graph`
    keep their numbers, and the new ones follow.
    """
    if not (before or between or after):
        return graph
    builder = GraphBuilder(graph.actions, graph.rules)
    arrivals, departures = _copy_nodes(graph, builder)

    def maybe_background(node: int, wanted: bool) -> int:
        if not wanted:
            return node
        return allow_background(builder, node, builder.arc(BACKGROUND), 0.5, repeats=True)

    arcs = [
        builder.arc(graph.actions[action], rules)
        for action, rules in zip(graph.arc_action, graph.arc_rules, strict=True)
    ]
    for (_, exit_), node in zip(arcs, graph.arc_exit, strict=True):
        builder.link(exit_, arrivals[node])
        departures[node] = maybe_background(departures[node], between)
    for (entry, _), node in zip(arcs, graph.arc_entry, strict=True):
        builder.link(departures[node], entry)
    links = zip(graph.link_source, graph.link_target, graph.link_weight, strict=True)
    for source, target, log_weight in links:
        builder.link(departures[source], arrivals[target], math.exp(log_weight))
    builder.link(maybe_background(builder.start, before or between), arrivals[0])
    builder.link(maybe_background(departures[graph.final], after and not between), builder.final)
    return builder.build()


def _copy_nodes(graph: Graph, builder: GraphBuilder) -> tuple[list[int], list[int]]:
    """Each node as a chain that closes and opens its rules. Returns the chains' two ends."""
    arrivals = [builder.node() for _ in range(graph.node_count)]
    departures = list(arrivals)
    for marks, mark in ((graph.closes, builder.closing), (graph.opens, builder.opening)):
        for rule, nodes in marks.items():
            for node in nodes:
                builder.link(departures[node], marked := mark(rule))
                departures[node] = marked
    return arrivals, departures
