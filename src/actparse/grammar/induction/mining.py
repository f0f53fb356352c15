"""Finding sequences, choices, any-order groups and loops, from the top down.

The traces are split by the first kind of structure that fits, and each part is mined in turn, as
in Leemans, Fahland and van der Aalst's inductive miner. What has no structure gets transitions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from actparse.grammar.induction.analogy import FEW, loosened, shared_option, swapped_kinds
from actparse.grammar.induction.cycles import count_range, find_rounds
from actparse.grammar.induction.draft import Draft
from actparse.grammar.induction.landmarks import (
    around_landmark,
    common_ends,
    trimmed,
    without_rare_repeats,
)
from actparse.grammar.induction.numbering import numbered
from actparse.grammar.induction.order import RARE, Order, precedences, tolerance
from actparse.grammar.induction.traces import Trace, Traces, alphabet, mapped, projected
from actparse.grammar.induction.transitions import transitions, weighted
from actparse.grammar.tree import (
    NOTHING,
    Action,
    Expression,
    Repeat,
    Series,
    series,
)

_MOST_STEPS = 1024  # for one & group: eight free actions


class Style(NamedTuple):
    """How to mine. `noise` is the share of traces that may break each piece of structure.

    Below `depth` there are only transitions, which remember up to `memory` actions where that
    gains `least_gain` nats. With `numbered`, each use of an action is placed on its own.
    With `exact`, every trace is accepted and transitions are not smoothed.
    """

    noise: float = 0.0
    depth: int = 14
    memory: int = 1
    least_gain: float = 0.0
    numbered: bool = False
    exact: bool = False


class _Spot(NamedTuple):
    """Where a part lies: how deep, and whether it reaches the ends of the recordings."""

    depth: int = 0
    open_start: bool = False
    open_end: bool = False

    def inner(self, first: bool = False, last: bool = False) -> _Spot:
        return _Spot(self.depth + 1, first and self.open_start, last and self.open_end)


class Miner:
    """Turns traces into an expression, whose rules go into a draft.

    `everything` has the traces of all the task's variants.
    """

    def __init__(self, style: Style, draft: Draft, everything: Iterable[Trace]) -> None:
        self.style, self.draft = style, draft
        self._swapped = set() if style.exact or not style.depth else swapped_kinds(everything)

    def mine(self, traces: Traces) -> Expression:
        """An expression for whole recordings."""
        if self.style.numbered:
            traces, actions = numbered(traces, self.draft.taken)
            self.draft.add_aliases(actions)
        return self._mine(traces, _Spot(0, not self.style.exact, not self.style.exact))

    def _mine(self, traces: Traces, spot: _Spot) -> Expression:
        if () in traces:
            filled = Counter({trace: times for trace, times in traces.items() if trace})
            if not filled:
                return NOTHING
            body = self._mine(filled, spot)
            if traces[()] <= self._rare(traces) * traces.total():
                return body
            if isinstance(body, Repeat) and body.least == 1:
                return Repeat(body.body, 0, body.most)
            return Repeat(self.draft.short(body), 0, 1)
        if spot.depth < self.style.depth and (found := self._structure(traces, spot)):
            return loosened(found, self._swapped, self.draft) if traces.total() <= FEW else found
        body, rules = transitions(
            traces,
            self.draft.taken,
            memory=self.style.memory,
            least_gain=self.style.least_gain,
            smooth=not self.style.exact,
        )
        self.draft.add_states(rules)
        return self.draft.named(body) if spot.depth else body

    def _rare(self, traces: Traces) -> float:
        return tolerance(min(self.style.noise, RARE), traces.total())

    def _structure(self, traces: Traces, spot: _Spot) -> Expression | None:
        noise = tolerance(self.style.noise, traces.total())
        if len(traces) == 1 and len(set(trace := next(iter(traces)))) == len(trace):
            return series(map(Action, trace))
        # A short block that is done again would otherwise pass for noise in a sequence.
        short = noise and 1 < len(alphabet(traces)) <= 4
        if short and (found := self._loop(traces, spot, alike=0.8)):
            return found
        if found := self._split(traces, Order(traces, self.style.noise), spot):
            return found
        if (simpler := without_rare_repeats(traces, self._rare(traces))) != traces:
            return self._mine(simpler, spot.inner(first=True, last=True))
        simpler = without_rare_repeats(traces, noise)
        if simpler != traces and (
            found := self._split(traces, Order(simpler, self.style.noise), spot)
        ):
            return found
        return self._loop(traces, spot) or self._landmarks(traces, spot)

    def _split(self, traces: Traces, order: Order, spot: _Spot) -> Expression | None:
        return (
            self._choice(traces, order, spot)
            or self._series(traces, order, spot)
            or self._any_order(traces, order, spot)
        )

    def _choice(self, traces: Traces, order: Order, spot: _Spot) -> Expression | None:
        groups = order.exclusive()
        group_of = {action: index for index, group in enumerate(groups) for action in group}
        parts: list[Traces] = [Counter() for _ in groups]
        for trace, times in traces.items():
            index = Counter(map(group_of.__getitem__, trace)).most_common(1)[0][0]
            parts[index][tuple(label for label in trace if group_of[label] == index)] += times
        if len(groups) == 1 or sum(len(alphabet(part)) for part in parts) < len(group_of):
            return None
        if not self.style.exact and (shared := shared_option(parts)):
            option, first = shared
            rest = projected(traces, group_of.keys() - option)
            return self._in_a_row([projected(traces, option), rest][:: 1 if first else -1], spot)
        inner = spot.inner(first=True, last=True)
        return weighted({self.draft.short(self._mine(p, inner)): p.total() + 0.5 for p in parts})

    def _series(self, traces: Traces, order: Order, spot: _Spot) -> Expression | None:
        groups = order.consecutive()
        if len(groups) == 1:
            return None
        return self._in_a_row([projected(traces, group) for group in groups], spot)

    def _in_a_row(self, parts: list[Traces], spot: _Spot) -> Expression:
        items = [
            self._mine(part, spot.inner(first=index == 0, last=index == len(parts) - 1))
            for index, part in enumerate(parts)
        ]
        return series(x if isinstance(x, Series) else self.draft.short(x, words=3) for x in items)

    def _any_order(self, traces: Traces, order: Order, spot: _Spot) -> Expression | None:
        groups = order.blocks()
        if len(groups) == 1:
            return None
        before, noise = order.precedence(groups), order.noise
        if not precedences(before, noise, list(map(len, groups)), _MOST_STEPS):
            return None
        parts = [self._mine(projected(traces, group), spot.inner()) for group in groups]
        found = precedences(before, noise, list(map(self.draft.steps, parts)), _MOST_STEPS)
        return self.draft.any_order(parts, *found) if found else None

    def _loop(self, traces: Traces, spot: _Spot, alike: float = 0.0) -> Expression | None:
        """A loop in which at least the share `alike` of the rounds are the same."""
        rounds = find_rounds(traces, spot.open_start, spot.open_end)
        if rounds is None or max(rounds.bodies.values()) < alike * rounds.bodies.total():
            return None
        # What is always done in one way is a fixed procedure, unless it plainly goes round.
        same = max(traces.values()) >= (1 - self.style.noise) * traces.total()
        varied = max(rounds.bodies.values()) < (1 - self.style.noise) * rounds.bodies.total()
        if same and varied and (traces.total() > 1 or rounds.bodies.total() < 4):
            return None
        if alike and rounds.counts[1] >= (1 - RARE) * traces.total():
            return None
        body = self._mine(rounds.bodies, spot.inner())
        if self.draft.can_be_empty(body):
            return None
        is_task = spot.depth <= 1 and len(alphabet(traces)) > len(self.draft.actions) / 2
        least, most = count_range(rounds, self._rare(traces))
        if is_task or (most or least) * self.draft.steps(body) > _MOST_STEPS:
            least, most = 1, None
        return Repeat(self.draft.short(body, "Cycle" if is_task else None), least, most)

    def _landmarks(self, traces: Traces, spot: _Spot) -> Expression | None:
        """Split at the steps that all traces share, though their actions occur elsewhere too."""
        noise = tolerance(self.style.noise, traces.total())
        head, tail = common_ends(traces, noise)
        if head or tail:
            middle = self._mine(mapped(traces, lambda t: trimmed(t, head, tail)), spot.inner())
            return series([*map(Action, head), middle, *map(Action, tail)])
        parts = around_landmark(traces, noise)
        return self._in_a_row(parts, spot) if parts else None
