"""The depth-first search that `scipy.sparse.csgraph` lacks: it gives only the preorder."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Ints


def reverse_postorder(node_count: int, source: Ints, target: Ints) -> Ints:
    """The nodes in an order that only the edges which close a loop go against.

    The search begins at node 0.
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
