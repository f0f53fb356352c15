"""Smoothed transitions between actions, written as helper rules.

A state is the last action or, where that predicts better, the last few. It lists what was seen
next, and leaves the rest of its weight to the state with a shorter memory (Kneser-Ney smoothing).
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple, TypeAlias

from actparse.grammar.induction.traces import Traces, alphabet
from actparse.grammar.names import fresh_names
from actparse.grammar.settings import InductionSettings
from actparse.grammar.tree import NOTHING, Action, Call, Expression, Rules, choice, series

# None stands for the beginning in a context, and for the end in what comes next.
Context: TypeAlias = tuple[str | None, ...]
NextCounts: TypeAlias = Counter[str | None]

_MOST_LONG_STATES = 120


class _Smoothing(NamedTuple):
    discount: float  # taken from each count
    strength: float  # how many observations the shorter context is worth


def transitions(
    traces: Traces,
    taken: set[str],
    settings: InductionSettings,
    *,
    memory: int,
    least_gain: float,
    smooth: bool,
) -> tuple[Expression, Rules]:
    """An expression for traces that are not empty, and the rules that it needs.

    A state remembers up to `memory` actions if that gains `least_gain` nats of leave-one-out
    likelihood. Without `smooth`, only what was seen is allowed.
    """
    actions = alphabet(traces)
    next_counts = _next_counts(traces, memory)
    contexts: list[Context] = [(action,) for action in actions]
    # How likely an action is in a new place depends on how many places it was seen in.
    places = Counter(label for context in [(None,), *contexts] for label in next_counts[context])
    smoothings = [_Smoothing(settings.discount, each) for each in settings.backoff_strengths]
    discount, strength = smoothing = max(
        smoothings, key=partial(_leave_one_out, next_counts, places)
    )
    contexts += _long_contexts(next_counts, smoothing, least_gain)
    wishes = ["_after_" + "_".join(label or "start" for label in context) for context in contexts]
    *names, anything = fresh_names([*wishes, "_any"], taken)
    states = dict(zip(contexts, names, strict=True))
    counts = _own_counts(next_counts, contexts)

    def move(context: Context, label: str | None) -> Expression:
        if label is None:
            return NOTHING
        context = (*context, label)
        while context not in states:
            context = context[1:]
        return series([Action(label), Call(states[context])])

    def body(context: Context) -> Expression:
        seen = counts[context]
        if not smooth:
            ways = {move(context, label): times / seen.total() for label, times in seen.items()}
            return weighted(ways)
        total = seen.total() + strength
        ways = {move(context, label): (n - discount) / total for label, n in seen.most_common()}
        rest = (strength + discount * len(seen)) / total
        if len(context) > 1:
            return weighted({**ways, Call(states[context[1:]]): rest})
        if context != (None,):
            ways[NOTHING] = ways.pop(NOTHING, 0) + rest * stopping
        return weighted({**ways, Call(anything): rest * (1 - stopping)})

    stopping = min(places[None] / places.total(), len(traces) / sum(map(len, traces)), 0.5)
    rules = {name: body(context) for context, name in states.items()}
    if smooth:
        rules[anything] = weighted({move((), action): places[action] + 1 for action in actions})
    return body((None,)), rules


def weighted(ways: dict[Expression, float]) -> Expression:
    """A choice whose weights are shares, rounded for people to read."""
    total = sum(ways.values())
    return choice(ways, [float(f"{weight / total:.2g}") for weight in ways.values()])


def _next_counts(traces: Traces, memory: int) -> dict[Context, NextCounts]:
    next_counts: dict[Context, NextCounts] = defaultdict(Counter)
    for trace, times in traces.items():
        padded = (None, *trace, None)
        for end in range(1, len(padded)):
            for start in range(max(end - memory, 0), end):
                next_counts[padded[start:end]][padded[end]] += times
    return next_counts


def _leave_one_out(
    next_counts: dict[Context, NextCounts], places: NextCounts, smoothing: _Smoothing
) -> float:
    """The leave-one-out likelihood of the transitions from single actions."""
    total, everywhere = 0.0, places.total() + len(places)
    for context, seen in next_counts.items():
        if len(context) == 1:
            for label, times in seen.items():
                fallback = (places[label] + (times > 1)) / everywhere
                total += times * math.log(_left_out(seen, label, smoothing, fallback))
    return total


def _left_out(seen: NextCounts, label: str | None, smoothing: _Smoothing, fallback: float) -> float:
    """The probability of a label once one of its own observations is taken away."""
    discount, strength = smoothing
    rest = strength + discount * (len(seen) - (seen[label] == 1))
    return (max(seen[label] - 1 - discount, 0) + rest * fallback) / (seen.total() - 1 + strength)


def _long_contexts(
    next_counts: dict[Context, NextCounts], smoothing: _Smoothing, least_gain: float
) -> list[Context]:
    """The contexts of several actions that tell more than their ends do, shortest first."""
    gains, kinds = {}, sum(len(context) == 1 for context in next_counts)
    for context, seen in next_counts.items():
        if len(context) > 1 and seen.total() > 1:
            gains[context] = 0.0
            for label, times in seen.items():
                before = _left_out(next_counts[context[1:]], label, smoothing, 1 / kinds)
                gains[context] += times * math.log(
                    _left_out(seen, label, smoothing, before) / before
                )
    chosen: dict[Context, None] = {}
    for context in sorted(gains, key=gains.__getitem__, reverse=True):
        if gains[context] < least_gain or len(chosen) >= _MOST_LONG_STATES:
            break
        # A state is entered from its beginning, and falls back on its end.
        for start in range(len(context)):
            chosen.update((context[start:end], None) for end in range(start + 2, len(context) + 1))
    return sorted(chosen, key=len)


def _own_counts(
    next_counts: dict[Context, NextCounts], contexts: list[Context]
) -> dict[Context, NextCounts]:
    """What follows each state, counting once what a state with a longer memory explains."""
    counts = {context: next_counts[context].copy() for context in [(None,), *contexts]}
    for context in contexts:
        if len(context) > 1:
            for label, times in next_counts[context].items():
                counts[context[1:]][label] -= times - 1
    return counts
