"""Growing extremely randomised trees on one-byte features.

A node's candidate features are a run of neighbouring columns, which have been shuffled. One pass
over the node's rows then tries them all with vector instructions.
"""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.detectors.classifiers.forest import FULL_SHARE, Forest, join_forests
from actparse.features.windows import MISSING
from actparse.jit import kernel, subroutine
from actparse.training.settings import ForestSettings


def grow_forest(
    codes: Ints,
    classes: Ints,
    rows: Ints,
    columns: Ints,
    rng: np.random.Generator,
    settings: ForestSettings,
) -> Forest:
    """Learn `classes` from the `rows` of `codes`, whose columns are the features `columns`."""
    grown, sizes = [], (settings.leaf_rows, settings.candidates, settings.rows_tried)
    for _ in range(settings.trees):
        nodes, leaves = np.empty((2 * len(rows) + 1, 2), np.int32), np.empty(len(rows), np.int32)
        order = rng.permutation(rows)
        used, filled = _grow(codes, classes, order, columns, sizes, rng, nodes, leaves)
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


@kernel
def _grow(
    codes: Ints,
    classes: Ints,
    rows: Ints,
    columns: Ints,
    sizes: tuple[int, int, int],
    rng: np.random.Generator,
    nodes: Ints,
    leaves: Ints,
) -> tuple[int, int]:
    """Fill `nodes` and `leaves` with one tree, depth first. Returns how many of each it used."""
    leaf, tried, rows_tried = sizes[0], min(sizes[1], codes.shape[1]), sizes[2]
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
            sample = mine if attempt == 2 else mine[:rows_tried]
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
                leaves[filled] = kind << 8 | (totals[kind] * FULL_SHARE + len(mine) // 2) // len(
                    mine
                )
                filled += 1
            continue
        left, missing = _partition(codes, mine, column, threshold, spare)
        # A gap that training never met takes either side, so that the trees average over both.
        turns = missing == 0 and rng.random() * len(mine) < len(mine) - left
        nodes[node, 0], nodes[node, 1] = columns[column] << 9 | turns << 8 | threshold + 128, used
        waiting.append((used + 1, begin + left, end))
        waiting.append((used, begin, begin + left))
        used += 2
    return used, filled


@subroutine
def _partition(
    codes: Ints, rows: Ints, column: int, threshold: int, spare: Ints
) -> tuple[int, int]:
    """Put the rows that go left first. Returns their number, and that of rows with no value."""
    left = right = missing = 0
    for row in rows:
        code = codes[row, column]
        rows[left] = spare[right] = row
        left, right = left + (code <= threshold), right + (code > threshold)
        missing += code == MISSING
    for place in range(right):
        rows[left + place] = spare[place]
    return left, missing


@subroutine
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


@subroutine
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


@subroutine
def _count_left(
    codes: Ints, classes: Ints, rows: Ints, first: int, thresholds: Ints, lefts: Ints
) -> None:
    for row in rows:
        run, counts = codes[row, first : first + len(thresholds)], lefts[classes[row]]
        for candidate in range(len(thresholds)):
            counts[candidate] += run[candidate] <= thresholds[candidate]


@subroutine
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
