"""Background as the paper's DUMMY action, added where the training recordings have it."""

from __future__ import annotations

import math

from actparse.data.segments import BACKGROUND
from actparse.grammar.builder import GraphBuilder
from actparse.grammar.graph import Graph
from actparse.methods.background import SeenBackground


def with_background(graph: Graph, background: SeenBackground) -> Graph:
    """`graph` with optional, repeatable background around or between its steps."""
    if BACKGROUND in graph.actions or not any(background):
        return graph
    builder = GraphBuilder(graph.actions, graph.rules)
    arrivals = [builder.node() for _ in range(graph.node_count)]
    departures = list(arrivals)

    def extend(node: int, target: int) -> None:
        builder.link(departures[node], target)
        departures[node] = target

    def allow_background(source: int, wanted: bool) -> int:
        if not wanted:
            return source
        choice, target = builder.node(), builder.node()
        entry, exit_ = builder.arc(BACKGROUND)
        builder.link(source, choice)
        builder.link(exit_, choice)
        builder.link(choice, entry, 0.5)
        builder.link(choice, target, 0.5)
        return target

    for marks, mark in ((graph.closes, builder.closing), (graph.opens, builder.opening)):
        for rule, nodes in marks.items():
            for node in nodes:
                extend(node, mark(rule))
    steps = [
        builder.arc(graph.actions[action], rules)
        for action, rules in zip(graph.arc_action, graph.arc_rules, strict=True)
    ]
    for (_, exit_), after in zip(steps, graph.arc_exit, strict=True):
        builder.link(exit_, arrivals[after])
        departures[after] = allow_background(departures[after], background.between)
    for (entry, _), before in zip(steps, graph.arc_entry, strict=True):
        builder.link(departures[before], entry)
    links = zip(graph.link_source, graph.link_target, graph.link_weight, strict=True)
    for source, target, log_weight in links:
        builder.link(departures[source], arrivals[target], math.exp(log_weight))
    builder.link(
        allow_background(builder.start, background.before or background.between), arrivals[0]
    )
    trailing = background.after and not background.between
    builder.link(allow_background(departures[graph.final], trailing), builder.final)
    return builder.build()
