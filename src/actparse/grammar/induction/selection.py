"""Choosing a grammar's structure by how well it predicts held-out sequences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from actparse.grammar.grammar import Grammar
from actparse.grammar.induction.traces import alphabet, checked
from actparse.grammar.induction.transitions import transitions
from actparse.grammar.names import fresh_names


def smoothed_transitions(sequences: Iterable[Sequence[str]], smooth: bool = True) -> Grammar:
    """A grammar in which any action can follow any other, as often as it was seen to."""
    traces = Counter(filter(None, checked(sequences)))
    taken = set(alphabet(traces))
    body, rules = transitions(traces, taken, smooth=smooth)
    return Grammar({fresh_names(["Task"], taken)[0]: body, **rules})


def induce(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A grammar learned from label sequences without background."""
    return smoothed_transitions(sequences)


def task_network(sequences: Iterable[Sequence[str]]) -> Grammar:
    """A grammar that allows only the transitions that were seen."""
    return smoothed_transitions(sequences, smooth=False)
