"""Automata written as rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from actparse.arrays import Floats
from actparse.errors import GrammarError, LimitError
from actparse.grammar.limits import MAX_LINKS
from actparse.grammar.names import fresh_names
from actparse.grammar.tree import NOTHING, Action, Call, Choice, Rules, Series


def transition_rules(actions: Sequence[str], initial: ArrayLike, transitions: ArrayLike) -> Rules:
    """Rules with exactly these weights, in which any action may be the last."""
    names = [] if isinstance(actions, str) else list(actions)
    if not names or not all(isinstance(name, str) for name in names):
        raise GrammarError("`actions` must be a list of one or more names.")
    names = [str(name) for name in names]
    repeated, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise GrammarError(f"`actions` has {repeated!r} {count} times. Name each action once.")
    first = _weights(initial, "initial", (len(names),))
    table = _weights(transitions, "transitions", (len(names), len(names)))
    if not first.any():
        raise GrammarError("`initial` is all zeros. Give some action a positive weight.")
    if np.count_nonzero(table) > MAX_LINKS:
        raise LimitError(f"A grammar may have at most {MAX_LINKS:,} transitions that are not 0.")
    task, *states = fresh_names(["Task", *(f"_after_{name}" for name in names)], set(names))
    moves = [Series((Action(n), Call(state))) for n, state in zip(names, states, strict=True)]
    # The task lists even the actions that cannot come first, which keeps their order.
    rules: Rules = {task: Choice(tuple(moves), tuple(first.tolist()), raw=True)}
    for state, row in zip(states, table, strict=True):
        options = (*(moves[index] for index in np.flatnonzero(row).tolist()), NOTHING)
        rules[state] = Choice(options, (*row[row > 0].tolist(), 1.0), raw=True)
    return rules


def _weights(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Floats:
    try:
        weights = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise GrammarError(f"`{name}` must be an array of numbers with shape {shape}.") from None
    if weights.shape != shape:
        raise GrammarError(f"`{name}` has shape {weights.shape}; expected {shape}.")
    if not np.all(np.isfinite(weights) & (weights >= 0)):
        raise GrammarError(f"`{name}` must hold finite weights of 0 or more, not logs or NaN.")
    return weights
