"""Smoothed transitions between actions, written as helper rules.

A state is the last action or, where that predicts better, the last few. It lists what was seen
next, and leaves the rest of its weight to the state with a shorter memory (Kneser-Ney smoothing).
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import TypeAlias

from actparse.grammar.induction.traces import Traces, alphabet
from actparse.grammar.names import fresh_names
from actparse.grammar.tree import NOTHING, Action, Call, Expression, Rules, choice, series

# None stands for the beginning in a context, and for the end in what comes next.
Context: TypeAlias = tuple[str | None, ...]
Followers: TypeAlias = Counter[str | None]

_DISCOUNT = 0.6
_STRENGTHS = (0.5, 2.0, 8.0, 32.0)  # how many observations the fallback may be worth
_MOST_LONG_STATES = 120


def transitions(
    traces: Traces, taken: set[str], *, memory: int, least_gain: float, smooth: bool
) -> tuple[Expression, Rules]:
    """An expression for traces that are not empty, and the rules that it needs.

    A state remembers up to `memory` actions if that gains `least_gain` nats of leave-one-out
    likelihood. Without `smooth`, only what was seen is allowed.
    """
    actions = alphabet(traces)
    followers = _followers(traces, memory)
    contexts: list[Context] = [(action,) for action in actions]
    # How likely an action is in a new place depends on how many places it was seen in.
    places = Counter(label for context in [(None,), *contexts] for label in followers[context])
    strength = max(_STRENGTHS, key=lambda strength: _fit(followers, places, strength))
    contexts += _long_contexts(followers, strength, least_gain)
    wishes = ["_after_" + "_".join(label or "start" for label in context) for context in contexts]
    *names, anything = fresh_names([*wishes, "_any"], taken)
    states = dict(zip(contexts, names, strict=True))
    counts = _own_counts(followers, contexts)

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
        ways = {move(context, label): (n - _DISCOUNT) / total for label, n in seen.most_common()}
        rest = (strength + _DISCOUNT * len(seen)) / total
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


def _followers(traces: Traces, memory: int) -> dict[Context, Followers]:
    followers: dict[Context, Followers] = defaultdict(Counter)
    for trace, times in traces.items():
        padded = (None, *trace, None)
        for end in range(1, len(padded)):
            for start in range(max(end - memory, 0), end):
                followers[padded[start:end]][padded[end]] += times
    return followers


def _fit(followers: dict[Context, Followers], places: Followers, strength: float) -> float:
    """The leave-one-out likelihood of the transitions from single actions."""
    total, everywhere = 0.0, places.total() + len(places)
    for context, seen in followers.items():
        if len(context) == 1:
            for label, times in seen.items():
                fallback = (places[label] + (times > 1)) / everywhere
                total += times * math.log(_left_out(seen, label, strength, fallback))
    return total


def _left_out(seen: Followers, label: str | None, strength: float, fallback: float) -> float:
    """The probability of a label once one of its own observations is taken away."""
    rest = strength + _DISCOUNT * (len(seen) - (seen[label] == 1))
    return (max(seen[label] - 1 - _DISCOUNT, 0) + rest * fallback) / (seen.total() - 1 + strength)


def _long_contexts(
    followers: dict[Context, Followers], strength: float, least_gain: float
) -> list[Context]:
    """The contexts of several actions that tell more than their ends do, shortest first."""
    gains, kinds = {}, sum(len(context) == 1 for context in followers)
    for context, seen in followers.items():
        if len(context) > 1 and seen.total() > 1:
            gains[context] = 0.0
            for label, times in seen.items():
                before = _left_out(followers[context[1:]], label, strength, 1 / kinds)
                gains[context] += times * math.log(
                    _left_out(seen, label, strength, before) / before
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
    followers: dict[Context, Followers], contexts: list[Context]
) -> dict[Context, Followers]:
    """What follows each state, counting once what a state with a longer memory explains."""
    counts = {context: followers[context].copy() for context in [(None,), *contexts]}
    for context in contexts:
        if len(context) > 1:
            for label, times in followers[context].items():
                counts[context[1:]][label] -= times - 1
    return counts
