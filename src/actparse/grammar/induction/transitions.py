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
_STRENGTH = 0.5
_LEAST_GAIN = 2.0  # nats of leave-one-out likelihood that pay for one more state
_MOST_LONG_STATES = 150


def transitions(
    traces: Traces, taken: set[str], *, memory: int = 1, smooth: bool = True
) -> tuple[Expression, Rules]:
    """An expression for traces that are not empty, and the rules that it needs.

    States remember up to `memory` actions. Without `smooth`, only what was seen is allowed.
    """
    actions = alphabet(traces)
    followers = _followers(traces, memory)
    contexts: list[Context] = [(action,) for action in actions]
    contexts += _long_contexts(followers)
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
        total = seen.total() + _STRENGTH
        ways = {move(context, label): (n - _DISCOUNT) / total for label, n in seen.most_common()}
        rest = (_STRENGTH + _DISCOUNT * len(seen)) / total
        if len(context) > 1:
            return weighted({**ways, Call(states[context[1:]]): rest})
        if context != (None,):
            ways[NOTHING] = ways.pop(NOTHING, 0) + rest * stopping
        return weighted({**ways, Call(anything): rest * (1 - stopping)})

    # How likely an action is in a new place depends on how many places it was seen in.
    places = Counter(label for c in [(None,), *contexts[: len(actions)]] for label in followers[c])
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


def _long_contexts(followers: dict[Context, Followers]) -> list[Context]:
    """The contexts of several actions that tell more than their ends do, shortest first."""
    gains = {}
    for context, seen in followers.items():
        if len(context) > 1 and (visits := seen.total()) > 1:
            shorter = followers[context[1:]]
            total, gain = shorter.total() - 1 + _STRENGTH, 0.0
            for label, times in seen.items():
                if shorter[label] > 1:
                    before = (shorter[label] - 1) / total
                    rest = _STRENGTH + _DISCOUNT * (len(seen) - (times == 1))
                    own = max(times - 1 - _DISCOUNT, 0)
                    gain += times * math.log((own / before + rest) / (visits - 1 + _STRENGTH))
            gains[context] = gain
    chosen: dict[Context, None] = {}
    for context in sorted(gains, key=gains.__getitem__, reverse=True):
        if gains[context] < _LEAST_GAIN or len(chosen) >= _MOST_LONG_STATES:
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
