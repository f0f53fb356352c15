"""Which action can come straight after which."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats
from actparse.grammar.graph import Graph


def successors(graph: Graph) -> Floats:
    """(actions + 1, actions + 1): the weight of the column coming straight after the row.

    The last row is the start of the task, and the last column its end. An action that the graph
    uses in several places has the sum over them.
    """
    edge = len(graph.actions)
    ahead = np.zeros((graph.node_count, edge + 1))
    ahead[graph.arc_entry, graph.arc_action] = ahead[graph.final, edge] = 1
    links = zip(graph.link_source, graph.link_target, np.exp(graph.link_weight), strict=True)
    for source, target, weight in reversed(list(links)):
        ahead[source] += weight * ahead[target]
    table = np.zeros((edge + 1, edge + 1))
    table[edge] = ahead[0]
    np.add.at(table, graph.arc_action, ahead[graph.arc_exit])
    return table
