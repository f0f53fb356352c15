"""Extremely randomised trees on one-byte features, held in plain arrays.

A node's candidate features are a run of neighbouring columns, which have been shuffled. One pass
over the node's rows then tries them all with vector instructions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.features.windows import MISSING
from actparse.jit import kernel

_MOST_ROWS_TRIED = 512
_SHARE = 255


class Forest(NamedTuple):
    """Trees that start at `roots`. Each row of `nodes` is a test and a link.

    A test packs feature << 9 | missing goes right << 8 | threshold + 128, and its link is the left
    child, with the right one after it. A leaf's link is ~place in `leaves`, where it has as many
    entries as its test says, each class << 8 | share of 255.
    """

    roots: Ints
    nodes: Ints
    leaves: Ints


def grow_forest(
    codes: Ints,
    classes: Ints,
    rows: Ints,
    columns: Ints,
    rng: np.random.Generator,
    *,
    trees: int,
    leaf: int,
    tried: int = 128,
) -> Forest:
    """Learn `classes` from the `rows` of `codes`, whose columns are the features `columns`."""
    grown = []
    for _ in range(trees):
        nodes, leaves = np.empty((2 * len(rows) + 1, 2), np.int32), np.empty(len(rows), np.int32)
        order = rng.permutation(rows)
        used, filled = _grow(codes, classes, order, columns, leaf, tried, rng, nodes, leaves)
        grown.append(_in_node_order(nodes[:used].copy(), leaves[:filled]))
    return join_forests(grown)


def _in_node_order(nodes: Ints, leaves: Ints) -> Forest:
    """A tree whose leaves' entries follow the order of its nodes, so that files need no links."""
    ends = nodes[:, 1] < 0
    counts, links = nodes[ends].T
    places = np.cumsum(counts) - counts
    nodes[ends, 1] = ~places
    moved = leaves[np.repeat(~links - places, counts) + np.arange(len(leaves))]
    return Forest(np.zeros(1, np.int32), nodes, moved)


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
    share = np.float32(1 / (_SHARE * len(roots)))
    places = np.empty(len(roots), np.int32)
    for row in range(len(codes)):
        for tree in range(len(roots)):
            places[tree] = roots[tree]
        # All trees step down together, so that their waits for memory overlap.
        walking = len(roots)
        while walking:
            still = 0
            for tree in range(walking):
                test, link = nodes[places[tree], 0], nodes[places[tree], 1]
                if link < 0:
                    for place in range(~link, ~link + test):
                        entry = leaves[place]
                        votes[row, first + (entry >> 8)] += share * np.float32(entry & 255)
                else:
                    code = codes[row, test >> 9]
                    right = np.int32(code - MISSING > test & 255)
                    places[still] = link + (right | (np.int32(code == MISSING) & (test >> 8)))
                    still += 1
            walking = still


@kernel
def _grow(
    codes: Ints,
    classes: Ints,
    rows: Ints,
    columns: Ints,
    leaf: int,
    tried: int,
    rng: np.random.Generator,
    nodes: Ints,
    leaves: Ints,
) -> tuple[int, int]:
    """Fill `nodes` and `leaves` with one tree, depth first. Returns how many of each it used."""
    tried = min(tried, codes.shape[1])
    totals = np.zeros(classes.max() + 2, np.int32)
    present = np.empty(len(totals), np.int32)
    lefts = np.zeros((len(totals), tried), np.int32)
    thresholds, sums = np.empty((2, tried), np.int8), np.empty((3, tried), np.float32)
    spare = np.empty_like(rows)
    waiting = [(0, 0, len(rows))]
    used, filled = 1, 0
    while waiting:
        node, begin, end = waiting.pop()
        mine, column, threshold = rows[begin:end], -1, 0
        for attempt in range(3):
            sample = mine if attempt == 2 else mine[:_MOST_ROWS_TRIED]
            kinds = _count(classes, sample, totals, present)
            if kinds > 1 and len(mine) >= 2 * leaf:
                first = int(rng.random() * (codes.shape[1] - tried + 1))
                _draw_thresholds(codes, sample, first, rng.random(), thresholds)
                _count_left(codes, classes, sample, first, thresholds[0], lefts)
                best = _purest(lefts, totals, present[:kinds], len(sample), leaf, sums)
                if best >= 0:
                    column, threshold = first + best, thresholds[0, best]
                    break
            elif len(sample) == len(mine):
                break
        if column < 0:
            nodes[node, 0], nodes[node, 1] = kinds, ~filled
            for kind in present[:kinds]:
                leaves[filled] = kind << 8 | (totals[kind] * _SHARE + len(mine) // 2) // len(mine)
                filled += 1
            continue
        left = right = missing = 0
        for row in mine:
            code = codes[row, column]
            mine[left] = spare[right] = row
            left, right = left + (code <= threshold), right + (code > threshold)
            missing += code == MISSING
        for place in range(right):
            mine[left + place] = spare[place]
        # A gap that training never met takes either side, so that the trees average over both.
        turns = missing == 0 and rng.random() * len(mine) < right
        nodes[node, 0], nodes[node, 1] = columns[column] << 9 | turns << 8 | threshold + 128, used
        waiting.append((used + 1, begin + left, end))
        waiting.append((used, begin, begin + left))
        used += 2
    return used, filled


@kernel
def _count(classes: Ints, rows: Ints, totals: Ints, present: Ints) -> int:
    """Count the rows of each class, and list the classes that have any."""
    totals[:] = 0
    kinds = 0
    for row in rows:
        if totals[classes[row]] == 0:
            present[kinds] = classes[row]
            kinds += 1
        totals[classes[row]] += 1
    return kinds


@kernel
def _draw_thresholds(codes: Ints, rows: Ints, first: int, chance: float, out: Ints) -> None:
    """In `out[0]`, a random place within the range of each candidate on some of the rows."""
    lowest, highest = out[0], out[1]
    lowest[:], highest[:] = 127, -128
    for row in rows[:32]:
        run = codes[row, first : first + len(lowest)]
        for candidate in range(len(lowest)):
            lowest[candidate] = min(lowest[candidate], run[candidate])
            highest[candidate] = max(highest[candidate], run[candidate])
    for candidate in range(len(lowest)):
        share = chance + 0.618034 * candidate
        lowest[candidate] += int((share - int(share)) * (highest[candidate] - lowest[candidate]))


@kernel
def _count_left(
    codes: Ints, classes: Ints, rows: Ints, first: int, thresholds: Ints, lefts: Ints
) -> None:
    for row in rows:
        run, counts = codes[row, first : first + len(thresholds)], lefts[classes[row]]
        for candidate in range(len(thresholds)):
            counts[candidate] += run[candidate] <= thresholds[candidate]


@kernel
def _purest(lefts: Ints, totals: Ints, present: Ints, count: int, leaf: int, sums: Floats) -> int:
    """The candidate of least Gini impurity that leaves `leaf` rows each side. Clears `lefts`."""
    sums[:] = 0
    sizes, left_squares, right_squares = sums[0], sums[1], sums[2]
    for kind in present:
        total, counts = np.float32(totals[kind]), lefts[kind]
        for candidate in range(len(sizes)):
            left = np.float32(counts[candidate])
            sizes[candidate] += left
            left_squares[candidate] += left * left
            right_squares[candidate] += (total - left) * (total - left)
            counts[candidate] = 0
    best, highest = -1, 0.0
    for candidate in range(len(sizes)):
        size = sizes[candidate]
        purity = left_squares[candidate] / size + right_squares[candidate] / (count - size)
        if purity > highest and leaf <= size <= count - leaf:
            best, highest = candidate, purity
    return best
