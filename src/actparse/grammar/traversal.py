"""Searches of a directed graph, given as the `source` and `target` node of each edge.

SciPy's routines are imported on first use, since a plain parse needs none of them.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from actparse.arrays import Bools, Floats, Ints


def reachable(node_count: int, source: Ints, target: Ints, roots: Ints) -> Bools:
    """Per node, whether it is one of `roots` or lies on a path from one."""
    from scipy.sparse.csgraph import breadth_first_order

    # One more node, which leads to all the roots, lets one search serve them all.
    source, target = np.append(source, np.full(len(roots), node_count)), np.append(target, roots)
    matrix = _adjacency(node_count + 1, source, target, np.ones(len(source)))
    reached = np.zeros(node_count + 1, dtype=bool)
    reached[breadth_first_order(matrix, node_count, return_predecessors=False)] = True
    return reached[:-1]


def distances(node_count: int, source: Ints, target: Ints, lengths: Floats) -> Floats:
    """Per node, the length of the shortest path from node 0. Parallel edges must have length 0."""
    from scipy.sparse.csgraph import dijkstra

    return np.asarray(dijkstra(_adjacency(node_count, source, target, lengths), indices=0))


def reverse_postorder(node_count: int, source: Ints, target: Ints) -> Ints:
    """The nodes in an order that only the edges which close a loop go against.

    The search begins at node 0. SciPy's depth-first search gives only the preorder.
    """
    onward: list[list[int]] = [[] for _ in range(node_count)]
    for node, other in zip(source.tolist(), target.tolist(), strict=True):
        onward[node].append(other)
    # One more node, which leads to all the others, lets one search find them all.
    onward.append(list(reversed(range(node_count))))
    finished, seen, stack = [], set(), [node_count]
    while stack:
        if not onward[stack[-1]]:
            finished.append(stack.pop())
        elif (other := onward[stack[-1]].pop()) not in seen:
            seen.add(other)
            stack.append(other)
    return np.array(finished[::-1][1:], dtype=np.int64)


def _adjacency(node_count: int, source: Ints, target: Ints, values: Floats) -> Any:
    """A sparse matrix, in which an explicit 0 still counts as an edge."""
    from scipy.sparse import csr_array

    edges = source.astype(np.int32), target.astype(np.int32)
    return csr_array((values, edges), shape=(node_count, node_count))
