"""Cutting traces into the iterations of a loop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actparse.grammar.induction.traces import Trace, Traces, alphabet
from actparse.grammar.settings import InductionSettings

# The commonest traces and actions at which a cut is tried.
_TRIED_TRACES, _TRIED_ACTIONS = 4, 12
# A count copies the loop's body that many times.
_LARGEST_COUNT = 8


class Iterations(NamedTuple):
    """The iterations of a loop, and how many traces had each number of them."""

    bodies: Traces
    counts: Counter[int]
    whole: bool  # no partial iteration was ignored


class _Cut(NamedTuple):
    """Iterations begin with `action`, end with it or, with none, last until a repeat."""

    action: str | None
    after: bool = False

    def pieces(self, trace: Trace) -> list[Trace]:
        if self.action is None:
            cuts = list(_at_repeats(trace))
        else:
            cuts = [at + self.after for at, label in enumerate(trace) if label == self.action]
        return [trace[a:b] for a, b in pairwise([0, *cuts, len(trace)]) if a < b]


def _at_repeats(trace: Trace) -> Iterator[int]:
    seen: set[str] = set()
    for at, label in enumerate(trace):
        if label in seen:
            seen.clear()
            yield at
        seen.add(label)


def find_iterations(
    traces: Traces, open_start: bool, open_end: bool, settings: InductionSettings
) -> Iterations | None:
    """The most regular way to see the traces as loops, if there is a good one.

    At an open end, where a recording may have been cut anywhere, a partial iteration is ignored.
    """
    actions = alphabet(traces)
    edges = [
        _Cut(trace[at], at == -1)
        for at in (0, -1)
        for trace, _ in traces.most_common(_TRIED_TRACES)
    ]
    totals = Counter(label for trace in traces for label in trace)
    common = [_Cut(action) for action, _ in totals.most_common(_TRIED_ACTIONS)]
    if all(len(set(trace)) == len(trace) for trace in traces):
        return None
    best, found = settings.loop_irregularity, None
    for cut in dict.fromkeys([*edges, *common, _Cut(None)]):
        iterations, ragged = _iterations(traces, cut, open_start, open_end)
        longest = max(iterations.counts)
        # Two unlike iterations in most traces are just one long procedure.
        twice = iterations.counts[2] >= settings.loop_agreement * traces.total()
        if min(longest, iterations.bodies.total()) < 2 or (
            twice
            and max(iterations.bodies.values())
            < settings.loop_agreement * iterations.bodies.total()
        ):
            continue
        cost = _irregularity(iterations.bodies, actions, settings.loop_repeat_cost)
        cost += settings.loop_cut_cost * (ragged + (cut.action is None))
        if cost < best - 1e-9:
            best, found = cost, iterations
    return found


def count_range(
    iterations: Iterations, noise: float, settings: InductionSettings
) -> tuple[int, int | None]:
    """The least and most iterations, as far as the traces show that there are such bounds."""
    counts, total = iterations.counts, iterations.counts.total()
    usual, times = counts.most_common(1)[0]
    agreed = times >= max(settings.fixed_count_traces, (1 - noise) * total)
    if iterations.whole and 1 < usual <= _LARGEST_COUNT and agreed:
        return usual, usual
    least, most = min(counts), max(counts)
    # Counts that fade out have no real bound. These stop short at both ends.
    needed = max(settings.count_bound_traces, settings.count_bound_share * total)
    sharp = min(counts[least], counts[most]) >= needed
    if iterations.whole and sharp and least > 1 and most <= _LARGEST_COUNT:
        return least, most
    return 1, None


def _iterations(
    traces: Traces, cut: _Cut, open_start: bool, open_end: bool
) -> tuple[Iterations, float]:
    """The iterations, and the share of the traces' ends that lie within an iteration."""
    split = {trace: cut.pieces(trace) for trace in traces}
    heads = {piece[0] for pieces in split.values() for piece in pieces[1:]}
    tails = {piece[-1] for pieces in split.values() for piece in pieces[:-1]}
    inner = {label for pieces in split.values() for piece in pieces[1:-1] for label in piece}
    bodies: Traces = Counter()
    counts: Counter[int] = Counter()
    ragged, whole = 0, True
    for trace, pieces in split.items():
        late, early = trace[0] not in heads, trace[-1] not in tails
        ragged += traces[trace] * (late + early)
        first = int(late and open_start and inner.issuperset(pieces[0]))
        last = int(early and open_end and inner.issuperset(pieces[-1]))
        kept = pieces[first : len(pieces) - last]
        counts[len(pieces)] += traces[trace]
        whole &= kept == pieces
        for piece in kept:
            bodies[piece] += traces[trace]
    return Iterations(bodies, counts, whole), ragged / (2 * traces.total())


def _irregularity(bodies: Traces, actions: list[str], repeat_cost: float) -> float:
    """Per label, how far iterations are from having the same actions, each of them once."""
    number = {action: index for index, action in enumerate(actions)}
    cells = [row * len(actions) + number[x] for row, body in enumerate(bodies) for x in body]
    table = np.bincount(cells, minlength=len(bodies) * len(actions)).reshape(len(bodies), -1)
    times = np.array(list(bodies.values()), dtype=float)
    usual = times @ table / times.sum()
    spread = np.abs(table - usual) + repeat_cost * np.maximum(table - 1, 0)
    return float(times @ spread.sum(axis=1) / (times @ table.sum(axis=1)))
