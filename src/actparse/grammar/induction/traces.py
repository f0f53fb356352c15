"""Label sequences as induction holds them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias

from actparse.data.segments import UNKNOWN
from actparse.errors import DataError

Trace: TypeAlias = tuple[str, ...]
Traces: TypeAlias = Counter[Trace]  # how often each was seen


def checked(sequences: Iterable[Sequence[str]]) -> list[Trace]:
    """The sequences without unknown labels, `a ? a` being one `a`. At least one has a label."""
    traces = []
    for sequence in sequences:
        if isinstance(sequence, str) or not all(isinstance(label, str) for label in sequence):
            raise DataError('Expected lists of labels, such as [["cut", "mix"], ["mix"]].')
        labels = list(map(str, sequence))
        kept = (
            label
            for at, label in enumerate(labels)
            if label != UNKNOWN and labels[max(at - 2, 0) : at] != [label, UNKNOWN]
        )
        traces.append(tuple(kept))
    if not any(traces):
        raise DataError("There are no labelled steps to learn a grammar from.")
    return traces


def alphabet(traces: Iterable[Trace]) -> list[str]:
    """The actions, in the order in which they first appear."""
    return list(dict.fromkeys(label for trace in traces for label in trace))


def mapped(traces: Traces, change: Callable[[Trace], Iterable[str]]) -> Traces:
    """Each trace changed."""
    changed: Traces = Counter()
    for trace, times in traces.items():
        changed[tuple(change(trace))] += times
    return changed


def projected(traces: Traces, actions: Iterable[str]) -> Traces:
    """The traces with only these actions."""
    kept = set(actions)
    return mapped(traces, lambda trace: filter(kept.__contains__, trace))
