"""An order for traces that owes nothing to the names of labels, or to the order that they came in.

Induction breaks every tie by first appearance, so on traces in this order it is blind to both. The
method is colour refinement with individualisation, as for the canonical form of a graph.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from actparse.grammar.induction.traces import Trace, Traces

# Trying each of the traces that look alike takes time that is cubic in their number.
_MOST_TRIED = 24


def canonical_order(traces: Iterable[Trace]) -> list[Trace]:
    """The traces with the most usual first, and copies together.

    Where exchanging labels only exchanges traces, as with `a b` and `b a`, nothing tells those
    traces apart, and the one that was given first stays first.
    """
    counts = Counter(traces)
    distinct = list(counts)
    ranks = _refined(distinct, _first_ranks(counts))
    while tied := _first_tie(ranks):
        tried = tied if len(tied) <= _MOST_TRIED else tied[:1]
        ranks = min(
            (_refined(distinct, _put_first(ranks, index)) for index in tried),
            key=lambda ranks: sorted(_signatures(distinct, ranks)),
        )
    ranked = sorted(zip(ranks, distinct, strict=True))
    return [trace for _, trace in ranked for _ in range(counts[trace])]


def _first_ranks(counts: Traces) -> list[int]:
    """By how often a trace was seen, how usual its pairs of neighbours are, and its repeats."""
    pairs = Counter(pair for trace in counts.elements() for pair in pairwise((None, *trace, None)))
    keys = []
    for trace, times in counts.items():
        usual = sum(pairs[pair] for pair in pairwise((None, *trace, None))) / (len(trace) + 1)
        numbers: dict[str, int] = {}
        keys.append((-times, -usual, tuple(numbers.setdefault(x, len(numbers)) for x in trace)))
    return _ranks(keys)


def _refined(traces: list[Trace], ranks: list[int]) -> list[int]:
    """The ranks with ties broken, for as long as the places of labels break any."""
    while len(set(ranks)) < len(ranks) and (finer := _ranks(_signatures(traces, ranks))) != ranks:
        ranks = finer
    return ranks


def _signatures(traces: list[Trace], ranks: list[int]) -> list[tuple[int, ...]]:
    """Each trace's rank, and then its labels, each known only by all the places that it has."""
    places: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for trace, rank in zip(traces, ranks, strict=True):
        for at, label in enumerate(trace):
            places[label].append((rank, at))
    colours = dict(zip(places, _ranks([tuple(sorted(x)) for x in places.values()]), strict=True))
    return [(rank, *map(colours.__getitem__, t)) for t, rank in zip(traces, ranks, strict=True)]


def _first_tie(ranks: list[int]) -> list[int]:
    """The traces that have the lowest rank that is shared."""
    shared = min((rank for rank, count in Counter(ranks).items() if count > 1), default=None)
    return [index for index, rank in enumerate(ranks) if rank == shared]


def _put_first(ranks: list[int], chosen: int) -> list[int]:
    return _ranks([(rank, index != chosen) for index, rank in enumerate(ranks)])


def _ranks(keys: Sequence[tuple[Any, ...]]) -> list[int]:
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return [rank_of[key] for key in keys]
