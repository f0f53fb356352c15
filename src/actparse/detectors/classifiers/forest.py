"""Decision trees on one-byte features, held in plain arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Int32s, Ints
from actparse.features.windows import MISSING
from actparse.jit import kernel
from actparse.storage import require, require_shape

FULL_SHARE = 255


class Forest(NamedTuple):
    """Trees that start at `roots`. Each row of `nodes` is a test and a link.

    A test packs feature << 9 | missing goes right << 8 | threshold + 128, and its link is the left
    child, with the right one after it. A leaf's link is ~place in `leaves`, where it has as many
    entries as its test says, each class << 8 | share of 255.
    """

    roots: Ints
    nodes: Ints
    leaves: Ints


class PackedForest(NamedTuple):
    """A forest in the form that compresses best.

    `offsets` are links counted from their own node, and -1 for a leaf. The entries of `leaves`
    follow the order of the nodes.
    """

    roots: Int32s
    tests: Int32s
    offsets: Int32s
    leaves: Int32s

    @classmethod
    def of(cls, forest: Forest) -> PackedForest:
        """Pack a forest whose leaves are in that order."""
        tests, links = forest.nodes.T
        offsets = np.where(links < 0, -1, links - np.arange(len(links))).astype(np.int32)
        return cls(forest.roots, tests.copy(), offsets, forest.leaves)

    def unpack(self) -> Forest:
        """The form that kernels walk."""
        roots, tests, offsets, leaves = self
        require(tests.ndim == 1, "forest")
        require_shape(offsets, tests.shape, "forest")
        entries = np.where(offsets < 0, tests, 0)
        inner = offsets + np.arange(len(offsets))
        links = np.where(offsets < 0, ~(np.cumsum(entries) - entries), inner)
        return Forest(roots, np.column_stack([tests, links]).astype(np.int32), leaves)


def join_forests(forests: Sequence[Forest]) -> Forest:
    """One forest with all the trees."""
    roots, nodes, node_count, leaf_count = [], [], 0, 0
    for forest in forests:
        moved = forest.nodes.copy()
        moved[:, 1] += np.where(moved[:, 1] < 0, -leaf_count, node_count).astype(np.int32)
        roots.append(forest.roots + np.int32(node_count))
        nodes.append(moved)
        node_count, leaf_count = node_count + len(moved), leaf_count + len(forest.leaves)
    leaves = np.concatenate([forest.leaves for forest in forests])
    return Forest(np.concatenate(roots), np.concatenate(nodes), leaves)


def is_sound(forest: Forest, features: int, classes: int) -> bool:
    """Whether every walk ends, and stays inside the arrays."""
    roots, nodes, leaves = forest
    if not (roots.ndim == leaves.ndim == 1 and len(roots) and nodes.shape[1:] == (2,)):
        return False
    tests, links = nodes.astype(np.int64).T
    inner = links >= 0
    return bool(
        ((roots >= 0) & (roots < len(nodes))).all()
        and (tests >= 0).all()
        and ((links > np.arange(len(nodes))) & (links + 1 < len(nodes)))[inner].all()
        and (tests[inner] >> 9 < features).all()
        and (~links + tests <= len(leaves))[~inner].all()
        and ((leaves >= 0) & (leaves >> 8 < classes)).all()
    )


@kernel
def vote(forest: Forest, codes: Ints, votes: Floats, first: int) -> None:
    """Add each row's mean class probabilities to `votes`, from its column `first` on."""
    roots, nodes, leaves = forest
    share = np.float32(1 / (FULL_SHARE * len(roots)))
    places, reached = np.empty(len(roots), np.uint32), np.empty(len(roots), np.uint32)
    for row in range(len(codes)):
        for tree in range(len(roots)):
            places[tree] = roots[tree]
        # All trees step down together and without a branch, so that their waits for memory overlap.
        walking = len(roots)
        while walking:
            still = 0
            for tree in range(walking):
                place = places[tree]
                test, link = nodes[place, 0], nodes[place, 1]
                code = codes[row, np.uint64((test >> 9) * (link >= 0))]
                right = np.int32(code - MISSING > test & 255)
                reached[np.uint64(len(roots) - walking + tree - still)] = place
                places[np.uint64(still)] = link + (right | (np.int32(code == MISSING) & test >> 8))
                still += link >= 0
            walking = still
        for place in reached:
            for leaf in range(~nodes[place, 1], ~nodes[place, 1] + nodes[place, 0]):
                entry = leaves[np.uint64(leaf)]
                votes[row, np.uint64(first + (entry >> 8))] += share * np.float32(entry & 255)
