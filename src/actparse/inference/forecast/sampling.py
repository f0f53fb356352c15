"""Drawing whole futures."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.segments import Segment
from actparse.inference._kernels.spectra import OutEdges
from actparse.inference.forecast.chain import SemiMarkovChain
from actparse.inference.forecast.origin import ForecastOrigin
from actparse.jit import kernel


def draw_futures(
    chain: SemiMarkovChain,
    origin: ForecastOrigin,
    count: int,
    rng: np.random.Generator,
    horizon: int,
    pace: float,
) -> list[list[Segment]]:
    """Steps by frames from now, up to the first that reaches the horizon."""
    chances = np.concatenate([origin.shares, origin.coming_starts, [origin.finished]])
    chosen = rng.choice(len(chances), size=count, p=chances / chances.sum())
    running, finished = chosen < len(origin.arcs), chosen == len(chances) - 1
    nodes = np.where(finished, chain.graph.final, 0)
    times = chosen - len(origin.arcs)
    for index in np.unique(chosen[running]):
        these = chosen == index
        nodes[these] = chain.graph.arc_exit[origin.arcs[index]]
        times[these] = origin.residual(index).as_duration.sample(int(these.sum()), rng) - 1

    durations = chain.network.durations
    first = np.cumsum([0, *(len(duration.table) for duration in durations)])
    cumulative = np.concatenate([[], *(np.cumsum(each.table) / each.total for each in durations)])
    decay = np.array([duration.decay for duration in durations], dtype=float)
    seed = int(rng.integers(2**32))
    visits = _simulate(chain.edges, first, cumulative, decay, nodes, times, horizon / pace, seed)
    leading = np.flatnonzero(running)
    now = np.column_stack([leading, origin.arcs[chosen[leading]], 0 * leading, times[leading]])
    visits = np.vstack([now, visits])
    visits = visits[np.argsort(visits[:, 0], kind="stable")]
    visits[:, 2:] = np.round(visits[:, 2:] * pace)
    cuts, rows = np.searchsorted(visits[:, 0], np.arange(count + 1)), visits[:, 1:]
    return [chain.labels.segments(rows[cuts[n] : cuts[n + 1]]) for n in range(count)]


@kernel
def _simulate(
    edges: OutEdges,
    first: Ints,
    cumulative: Floats,
    decay: Floats,
    nodes: Ints,
    times: Ints,
    horizon: float,
    seed: int,
) -> Ints:
    """Rows of (draw, arc, start, end)."""
    np.random.seed(seed)  # noqa: NPY002 - this is Numba's own generator, one per thread
    found: list[int] = []
    for draw in range(len(nodes)):
        node, time = nodes[draw], times[draw]
        while time < horizon and edges.first[node] < edges.first[node + 1]:
            edge, action, share = edges.first[node], edges.action[node], np.random.random()  # noqa: NPY002
            if action >= 0:
                table = cumulative[first[action] : first[action + 1]]
                length = np.searchsorted(table[:-1], share, side="right")
                if share > table[-1] and decay[action] > 0:
                    length += np.random.geometric(1 - decay[action])  # noqa: NPY002
                found.extend((draw, edges.arc[node], time, time + length))
                time += length
            while edge + 1 < edges.first[node + 1] and share >= edges.chance[edge]:
                share -= edges.chance[edge]
                edge += 1
            node = edges.target[edge]
    return np.array(found, dtype=np.int64).reshape(-1, 4)
