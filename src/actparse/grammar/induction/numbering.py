"""Telling apart the uses of an action that a procedure has in several places."""

from __future__ import annotations

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import pairwise

from actparse.grammar.induction.traces import Trace, Traces, mapped
from actparse.grammar.names import fresh_names

_LONGEST = 80


def typical(traces: Traces) -> Trace:
    """The trace whose pairs of neighbours are most like those of the others."""
    pairs = {trace: set(pairwise((None, *trace, None))) for trace in traces}
    having: Counter[tuple[str | None, str | None]] = Counter()
    for trace, times in traces.items():
        having.update(dict.fromkeys(pairs[trace], times))
    lengths = sorted(map(len, traces.elements()))
    usual, total = lengths[len(lengths) // 2], traces.total()

    def likeness(trace: Trace) -> int:
        # In whole numbers, since a sum of floats would depend on the order of the set.
        shared = sum(2 * having[pair] - total for pair in pairs[trace])
        return shared - total * abs(len(trace) - usual)

    return max(traces, key=likeness)


def can_be_numbered(traces: Traces) -> bool:
    """Whether several traces follow one procedure, not too long, that has an action twice."""
    model = typical(traces)
    return traces.total() >= 3 and len(set(model)) < len(model) <= _LONGEST


def numbered(traces: Traces, taken: set[str]) -> tuple[Traces, dict[str, str]]:
    """The traces with a label for each use in the typical trace, and those labels' actions."""
    model = typical(traces)
    uses: dict[str, dict[int, str]] = defaultdict(dict)
    for at, action in enumerate(model):
        uses[action][at] = fresh_names([action], taken)[0] if uses[action] else action
    matcher = SequenceMatcher(b=model, autojunk=False)

    def relabelled(trace: Trace) -> list[str]:
        matcher.set_seq1(trace)
        labels = list(trace)
        for _, start, end, first, last in matcher.get_opcodes():
            for at in range(start, end):
                if places := uses.get(trace[at]):
                    near = min(first + at - start, last - 0.5)
                    labels[at] = places[min((abs(place - near), place) for place in places)[1]]
        return labels

    actions = {label: action for action, places in uses.items() for label in places.values()}
    return mapped(traces, relabelled), actions
