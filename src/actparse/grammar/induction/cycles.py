"""Recordings that hold several cycles of a task each."""

from __future__ import annotations

from collections import Counter

from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.traces import Trace, alphabet
from actparse.grammar.names import fresh_names
from actparse.grammar.tree import Call, Repeat

# The share of the traces that begin with one action, and the fewest actions of a cycle.
_AGREEMENT = 0.8
_FEWEST_ACTIONS = 3


def cut_into_cycles(traces: list[Trace]) -> list[Trace] | None:
    """The cycles, if the traces plainly start over at the action with which they begin.

    Most cycles must share a trace with others, and most of its actions must come in several of
    them. A last cycle that stops where no other does is left out.
    """
    [(first, times)] = Counter(trace[0] for trace in traces).most_common(1)
    split = [_pieces(trace, first) for trace in traces]
    several = [pieces for pieces in split if len(pieces) > 1]
    if times < _AGREEMENT * len(traces) or 2 * sum(map(len, several)) < sum(map(len, split)):
        return None
    uses = [Counter(label for piece in pieces for label in set(piece)) for pieces in several]
    if 2 * sum(n > 1 for used in uses for n in used.values()) <= sum(map(len, uses)):
        return None
    inner = [piece for pieces in several for piece in pieces[:-1]]
    ends, known = {piece[-1] for piece in inner}, set(alphabet(inner))
    lasts = (pieces[-1] for pieces in split)
    return inner + [piece for piece in lasts if piece[-1] in ends or not known.issuperset(piece)]


def repeated(cycle: Grammar) -> Grammar:
    """The task of doing `cycle` once or more."""
    (task, body), *others = cycle.tree.items()
    [name] = fresh_names(["Cycle"], {*cycle.tree, *cycle.actions})
    return Grammar({task: Repeat(Call(name), 1, None), name: body, **dict(others)})


def _pieces(trace: Trace, first: str) -> list[Trace]:
    pieces, start = [], 0
    for at, label in enumerate(trace):
        if label == first and len(set(trace[start:at])) >= _FEWEST_ACTIONS:
            pieces.append(trace[start:at])
            start = at
    return [*pieces, trace[start:]]
