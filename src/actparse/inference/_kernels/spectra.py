"""Propagating probability through a graph with no evidence, one band of frequencies at a time.

Without evidence an arc only delays what enters it, which is a product of Fourier transforms.
Sequences are damped before the transform, so that what wraps around is far below rounding.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.inference._kernels import _simd as simd
from actparse.inference._kernels._simd import WIDTH, load, store
from actparse.jit import bare_kernel, kernel

# The share of what wraps around that damping leaves.
_WRAPPED = 1e-11
# A band whose squared magnitudes are all under this goes no further.
_SPENT = 1e-34
# A transform's rounding error, relative to the norm of its result.
_NOISE = 2e-16


class OutEdges(NamedTuple):
    """The ways out of each node, with the nodes in an order that most edges follow."""

    order: Ints
    first: Ints  # per node, then one more
    target: Ints
    chance: Floats
    action: Ints  # per node: of the arc that leaves it, or -1
    arc: Ints


class NodeReadout(NamedTuple):
    """Which nodes each column of a result counts, as a sparse matrix by rows.

    What passes through node n adds to `column[k]`, times `factor[k]`, for each k in
    `first[n]:first[n + 1]`.
    """

    first: Ints
    column: Ints
    factor: Floats


@lru_cache(maxsize=8)
def _damping(horizon: int) -> Floats:
    return np.exp(np.arange(horizon) * (math.log(_WRAPPED) / (2 * horizon)))


def transform(sequences: Floats) -> Floats:
    """(n, horizon) to (bands, n, real and imaginary, WIDTH)."""
    from scipy import fft  # slow to import, and only forecasts need it

    count, horizon = sequences.shape
    spectra = np.zeros((count, (horizon // WIDTH + 1) * WIDTH), dtype=complex)
    spectra[:, : horizon + 1] = fft.rfft(sequences * _damping(horizon), 2 * horizon)
    return spectra.view(float).reshape(count, -1, WIDTH, 2).transpose(1, 0, 3, 2).copy()


def propagate(
    edges: OutEdges,
    delays: Floats,
    nodes: Ints,
    seeds: Floats,
    readout: NodeReadout,
    stops: Bools,
    shape: tuple[int, int],
) -> Floats:
    """(columns, horizon): what is read out when `seeds` enter `nodes`. Nothing leaves `stops`."""
    from scipy import fft

    columns, horizon = shape
    spectra = np.zeros((columns, len(seeds) * WIDTH), dtype=complex)
    pending = np.empty((len(stops), 2, WIDTH))
    waiting, sums = np.zeros(len(stops), dtype=bool), np.empty((columns, 2, WIDTH))
    _propagate(edges, delays, nodes, seeds, readout, stops, pending, waiting, sums, spectra)
    damped = fft.irfft(spectra[:, : horizon + 1], 2 * horizon, overwrite_x=True)
    return _undamp(damped, _damping(horizon))


@kernel
def _undamp(damped: Floats, damping: Floats) -> Floats:
    """Rounding noise becomes 0, so that the impossible stays impossible."""
    values = np.empty((len(damped), len(damping)))
    for row in range(len(damped)):
        energy = 0.0
        for value in damped[row]:
            energy += value * value
        noise = _NOISE * math.sqrt(energy) + 1e-17
        for frame in range(len(damping)):
            value = damped[row, frame]
            values[row, frame] = value / damping[frame] if abs(value) > 4 * noise else 0.0
    return values


@bare_kernel
def _propagate(
    edges: OutEdges,
    delays: Floats,
    nodes: Ints,
    seeds: Floats,
    readout: NodeReadout,
    stops: Bools,
    pending: Floats,
    waiting: Bools,
    sums: Floats,
    spectra: np.ndarray,
) -> None:
    def add(array: Floats, index: int, real: simd.Lanes, imaginary: simd.Lanes) -> None:
        at = 2 * WIDTH * index
        store(array, at, load(array, at) + real)
        store(array, at + WIDTH, load(array, at + WIDTH) + imaginary)

    pending[:] = 0.0
    for band in range(len(seeds)):
        sums[:] = 0.0
        for index, node in enumerate(nodes):
            seed = seeds[band, index]
            add(pending, node, load(seed, 0), load(seed, WIDTH))
            waiting[node] = True
        moved = True
        while moved:
            moved = False
            for node in edges.order:
                if not waiting[node]:
                    continue
                at = 2 * WIDTH * node
                real, imaginary = load(pending, at), load(pending, at + WIDTH)
                store(pending, at, 0.0)
                store(pending, at + WIDTH, 0.0)
                waiting[node] = False
                for term in range(readout.first[node], readout.first[node + 1]):
                    factor = readout.factor[term]
                    add(sums, readout.column[term], real * factor, imaginary * factor)
                if stops[node] or simd.largest(real * real + imaginary * imaginary) < _SPENT:
                    continue
                if edges.action[node] >= 0:
                    delay = delays[band, edges.action[node]]
                    cosine, sine = load(delay, 0), load(delay, WIDTH)
                    real, imaginary = (
                        real * cosine - imaginary * sine,
                        real * sine + imaginary * cosine,
                    )
                for edge in range(edges.first[node], edges.first[node + 1]):
                    chance = edges.chance[edge]
                    add(pending, edges.target[edge], real * chance, imaginary * chance)
                    waiting[edges.target[edge]] = moved = True
        for column in range(len(sums)):
            for lane in range(WIDTH):
                spectra[column, band * WIDTH + lane] = complex(
                    sums[column, 0, lane], sums[column, 1, lane]
                )
