"""A live filter's work for some frames, in one call. Its graph has a twin for each arc.

`totals` holds two logs: of the task having finished, and of everything. A row of `shares` has the
probabilities of the arcs, then of "finished", then of "not yet begun".
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.inference._kernels import _simd as simd
from actparse.inference._kernels.arrays import DurationTables, GraphArrays, KernelScores, PassState
from actparse.inference._kernels.recurrence import advance, observed, weigh_entries
from actparse.jit import bare_kernel

_UNSEEN = math.exp(-50)
# An arc with less than this share of the likeliest does not show in the progress.
_SLIGHT = 1e-11
# For a literal, Numba would compile the recurrence a second time.
_SUM: Any = np.False_


@bare_kernel
def take_frames(
    graph: GraphArrays,
    tables: DurationTables,
    state: PassState,
    window: tuple[Floats, Ints, Floats, Ints],
    rows: Floats,
    held: int,
    given: tuple[Floats, Floats, Floats],
    ahead: Floats,
    totals: Floats,
    shares: Floats,
) -> None:
    """File the `given` frame, start and end scores after the `held` frames, and advance.

    `window` has the (3, frames, 2 x actions) scores, and then the rest of a `KernelScores`.
    `ahead` has two logs for each frame: of the task beginning after it, and then or later.
    """
    (frames, starts, ends), actions, stop = given, given[0].shape[1], held + len(shares)
    filed, columns, band, slot = window
    for index, row in enumerate(range(held, stop)):
        for column in range(actions):
            # Taking the total out of one frame's scores keeps all weights near 1.
            score = observed(frames[index, column]) - (0.0 if index else totals[1])
            filed[0, row, column] = filed[0, row, actions + column] = score
            filed[1, row, column] = filed[1, row, actions + column] = starts[index, column]
            filed[2, row, column] = ends[index, column]
    frames, starts, ends = filed[0][held:stop], filed[1][held:stop], filed[2][held:stop]
    scores = KernelScores(frames, starts, ends, columns, band[held:stop], slot)
    rows = rows[held : stop + 1]
    advance(graph, tables, state, scores, ahead[0][: len(shares)], rows, _SUM)
    normalise(rows, graph.exit, ahead[1], totals, state.scratch, shares)


@bare_kernel
def normalise(
    rows: Floats, exits: Ints, waiting: Floats, totals: Floats, scratch: Floats, shares: Floats
) -> None:
    """Fill `shares` and update `totals` from node weights, which have one row more."""
    arcs, weights = len(exits) // 2, scratch[1]
    final = rows.shape[1] - arcs - 1
    for frame in range(len(shares)):
        row, out = rows[frame + 1], shares[frame]
        # The first frame's scores were lowered by the total, which a finished task has missed.
        totals[0] = np.logaddexp(totals[0], rows[frame, final]) - (0.0 if frame else totals[1])
        peak = max(totals[0], waiting[frame])
        for arc, node in enumerate(exits):
            weights[arc] = row[node]
            peak = max(peak, row[node])
        simd.exp_all(weights, len(exits), peak)
        out[arcs], out[arcs + 1] = math.exp(totals[0] - peak), math.exp(waiting[frame] - peak)
        total = out[arcs] + out[arcs + 1]
        for arc in range(arcs):
            weight = weights[arc] + weights[arcs + arc]
            out[arc] = weight if weight > _UNSEEN else 0.0
            total += out[arc]
        for column in range(arcs + 2):
            out[column] /= total
        totals[1] = peak + math.log(total)


@bare_kernel
def part_done(
    graph: GraphArrays,
    by_progress: DurationTables,
    state: PassState,
    arcs: Ints,
    before: Floats,
    share: Floats,
    chances: Floats,
    totals: Floats,
) -> tuple[float, int]:
    """See `ForwardFilter.progress`."""
    done, chance, leader, going = 0.0, 0.0, arcs[0], state.scratch[2]
    for arc in arcs:
        leader = arc if chances[arc] > chances[leader] else leader
    for index, arc in enumerate(arcs):
        if chances[arc] >= _SLIGHT * chances[leader]:
            weigh_entries(graph, by_progress, state, arcs[index : index + 1], going, _SUM)
            ending = state.nodes[graph.exit[arc]]
            within = math.exp(going[0] - totals[1]) + math.exp(ending - totals[1])
            done += before[arc] * chances[arc] + share[arc] * within
            chance += chances[arc]
    return min(done / chance, 1.0), leader
