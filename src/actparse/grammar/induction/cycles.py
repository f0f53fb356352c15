"""Cutting traces into the rounds of a loop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actparse.grammar.induction.traces import Trace, Traces, alphabet

_MOST_IRREGULAR = 0.75
_TRIED_ACTIONS = 12
_MOST_COUNTED_ROUNDS = 8


class Rounds(NamedTuple):
    """The rounds of a loop, and how many traces had each number of them."""

    bodies: Traces
    counts: Counter[int]
    whole: bool  # no partial round was ignored


class _Cut(NamedTuple):
    """Rounds begin with `action`, end with it or, with no action, last until one comes again."""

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


def find_rounds(traces: Traces, open_start: bool, open_end: bool) -> Rounds | None:
    """The most regular way to see the traces as loops, if there is a good one.

    At an open end, where a recording may have been cut anywhere, a partial round is ignored.
    """
    actions = alphabet(traces)
    edges = [_Cut(trace[at], at == -1) for at in (0, -1) for trace, _ in traces.most_common(4)]
    totals = Counter(label for trace in traces for label in trace)
    common = [_Cut(action) for action, _ in totals.most_common(_TRIED_ACTIONS)]
    if all(len(set(trace)) == len(trace) for trace in traces):
        return None
    best, found = _MOST_IRREGULAR, None
    for cut in dict.fromkeys([*edges, *common, _Cut(None)]):
        rounds, ragged = _rounds(traces, cut, open_start, open_end)
        longest = max(rounds.counts)
        # Two unlike rounds in most traces are just one long procedure.
        twice = rounds.counts[2] >= 0.8 * traces.total()
        if min(longest, rounds.bodies.total()) < 2 or (
            twice and max(rounds.bodies.values()) < 0.8 * rounds.bodies.total()
        ):
            continue
        cost = _irregularity(rounds.bodies, actions) + 0.05 * ragged + 0.05 * (cut.action is None)
        if cost < best - 1e-9:
            best, found = cost, rounds
    return found


def count_range(rounds: Rounds, noise: float) -> tuple[int, int | None]:
    """The least and most rounds, as far as the traces show that there are such bounds."""
    counts, total = rounds.counts, rounds.counts.total()
    usual, times = counts.most_common(1)[0]
    if rounds.whole and 1 < usual <= _MOST_COUNTED_ROUNDS and times >= max(3, (1 - noise) * total):
        return usual, usual
    least, most = min(counts), max(counts)
    # Counts that fade out have no real bound. These stop short at both ends.
    sharp = min(counts[least], counts[most]) >= max(4, 0.2 * total)
    if rounds.whole and sharp and least > 1 and most <= _MOST_COUNTED_ROUNDS:
        return least, most
    return 1, None


def _rounds(traces: Traces, cut: _Cut, open_start: bool, open_end: bool) -> tuple[Rounds, float]:
    """The rounds, and the share of the traces' ends that lie within a round."""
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
    return Rounds(bodies, counts, whole), ragged / (2 * traces.total())


def _irregularity(bodies: Traces, actions: list[str]) -> float:
    """Per label, how far rounds are from having the same actions, each of them once."""
    number = {action: index for index, action in enumerate(actions)}
    cells = [row * len(actions) + number[x] for row, body in enumerate(bodies) for x in body]
    table = np.bincount(cells, minlength=len(bodies) * len(actions)).reshape(len(bodies), -1)
    times = np.array(list(bodies.values()), dtype=float)
    usual = times @ table / times.sum()
    spread = np.abs(table - usual) + 0.5 * np.maximum(table - 1, 0)
    return float(times @ spread.sum(axis=1) / (times @ table.sum(axis=1)))
