"""Expected counts of lengths and of links, from the weights of a forward and a backward pass."""

from __future__ import annotations

import math

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.inference._kernels import _simd as simd
from actparse.inference._kernels._simd import WIDTH, load, store
from actparse.jit import bare_kernel

# A probability whose log is under this is lost in the rounding of the others.
NEGLIGIBLE = -45.0


@bare_kernel
def add_length_counts(
    entering: Floats, frames: Floats, leaving: Floats, logs: Floats, rest: Floats, out: Floats
) -> None:
    """`out[d - 1]` gains how often an arc lasts d frames, a length whose log is `logs[d - 1]`.

    `entering[t]` weighs all before frame t as the arc's first, over the total weight, and
    `leaving[t]` all after frame t as its last. `logs` fills whole tiles. `rest` is scratch space
    for T + len(logs) numbers, which are the weights from the current frame on, by last frame.
    """
    for last in range(len(rest)):
        rest[last] = leaving[last] if last < len(leaving) else -np.inf
    for first in range(len(frames) - 1, -1, -1):
        for at in range(0, len(logs), WIDTH):
            onward = load(rest, first + at) + frames[first]
            store(rest, first + at, onward)
            terms = onward + load(logs, at) + entering[first]
            if simd.largest(terms) > NEGLIGIBLE:
                store(out, at, load(out, at) + simd.exp(terms))


@bare_kernel
def add_link_counts(
    forward: Floats, backward: Floats, source: Ints, target: Ints, logs: Floats, out: Floats
) -> None:
    """`logs` are the links' weights over the total weight. `backward` runs against time."""
    for time in range(len(forward)):
        before, after = forward[time], backward[len(forward) - 1 - time]
        for link in range(len(logs)):
            log = before[np.uint64(source[link])] + logs[link] + after[np.uint64(target[link])]
            if log > NEGLIGIBLE:
                out[link] += math.exp(min(log, 0.0))
