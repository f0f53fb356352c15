"""Finding sequences, choices, any-order groups and loops, from the top down.

The traces are split by the first kind of structure that fits, and each part is mined in turn, as
in Leemans, Fahland and van der Aalst's inductive miner. What has no structure gets transitions.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from actparse.grammar.induction.analogy import shared_option, with_borrowed_order
from actparse.grammar.induction.draft import GrammarDraft
from actparse.grammar.induction.landmarks import (
    around_landmark,
    common_ends,
    trimmed,
    without_rare_repeats,
)
from actparse.grammar.induction.loops import count_range, find_iterations
from actparse.grammar.induction.numbering import numbered
from actparse.grammar.induction.order import OrderRelations, precedences, tolerance
from actparse.grammar.induction.traces import Traces, alphabet, mapped, projected
from actparse.grammar.induction.transitions import transitions, weighted
from actparse.grammar.settings import InductionSettings
from actparse.grammar.tree import (
    NOTHING,
    Action,
    Expression,
    Repeat,
    Series,
    series,
)

_MOST_ARCS = 1024  # for one & group: eight free actions


class MiningOptions(NamedTuple):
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


class _Nesting(NamedTuple):
    """Where a part lies: how deep, and whether it reaches the ends of the recordings."""

    depth: int = 0
    open_start: bool = False
    open_end: bool = False

    def inner(self, first: bool = False, last: bool = False) -> _Nesting:
        return _Nesting(self.depth + 1, first and self.open_start, last and self.open_end)


class InductiveMiner:
    """Turns traces into an expression, whose rules go into a draft."""

    def __init__(
        self, options: MiningOptions, settings: InductionSettings, draft: GrammarDraft
    ) -> None:
        self.options, self.settings, self.draft = options, settings, draft

    def mine(self, traces: Traces) -> Expression:
        """An expression for whole recordings."""
        if self.options.numbered:
            traces, actions = numbered(traces, self.draft.taken)
            self.draft.add_aliases(actions)
        return self._mine(traces, _Nesting(0, not self.options.exact, not self.options.exact))

    def _mine(self, traces: Traces, nesting: _Nesting) -> Expression:
        if () in traces:
            filled = Counter({trace: times for trace, times in traces.items() if trace})
            if not filled:
                return NOTHING
            body = self._mine(filled, nesting)
            if traces[()] <= self._rare(traces) * traces.total():
                return body
            if isinstance(body, Repeat) and body.least == 1:
                return Repeat(body.body, 0, body.most)
            return Repeat(self.draft.short(body), 0, 1)
        if nesting.depth < self.options.depth and (found := self._structure(traces, nesting)):
            return found
        body, rules = transitions(
            traces,
            self.draft.taken,
            self.settings,
            memory=self.options.memory,
            least_gain=self.options.least_gain,
            smooth=not self.options.exact,
        )
        self.draft.add_states(rules)
        return self.draft.named(body) if nesting.depth else body

    def _rare(self, traces: Traces) -> float:
        return tolerance(
            min(self.options.noise, self.settings.rare_share), traces.total(), self.settings
        )

    def _noise(self, traces: Traces) -> float:
        return tolerance(self.options.noise, traces.total(), self.settings)

    def _order(self, traces: Traces) -> OrderRelations:
        return OrderRelations(traces, self.options.noise, self.settings)

    def _structure(self, traces: Traces, nesting: _Nesting) -> Expression | None:
        noise = self._noise(traces)
        if len(traces) == 1 and len(set(trace := next(iter(traces)))) == len(trace):
            return series(map(Action, trace))
        # A short block that is done again would otherwise pass for noise in a sequence.
        short = noise and 1 < len(alphabet(traces)) <= self.settings.short_loop_actions
        if short and (found := self._loop(traces, nesting, alike=self.settings.loop_agreement)):
            return found
        if found := self._split(traces, self._order(traces), nesting):
            return found
        if (simpler := without_rare_repeats(traces, self._rare(traces))) != traces:
            return self._mine(simpler, nesting.inner(first=True, last=True))
        simpler = without_rare_repeats(traces, noise)
        if simpler != traces and (found := self._split(traces, self._order(simpler), nesting)):
            return found
        return self._loop(traces, nesting) or self._landmarks(traces, nesting)

    def _split(self, traces: Traces, order: OrderRelations, nesting: _Nesting) -> Expression | None:
        return (
            self._choice(traces, order, nesting)
            or self._series(traces, order, nesting)
            or self._any_order(traces, order, nesting)
        )

    def _choice(
        self, traces: Traces, order: OrderRelations, nesting: _Nesting
    ) -> Expression | None:
        groups = order.exclusive()
        group_of = {action: index for index, group in enumerate(groups) for action in group}
        parts: list[Traces] = [Counter() for _ in groups]
        for trace, times in traces.items():
            index = Counter(map(group_of.__getitem__, trace)).most_common(1)[0][0]
            parts[index][tuple(label for label in trace if group_of[label] == index)] += times
        if len(groups) == 1 or sum(len(alphabet(part)) for part in parts) < len(group_of):
            return None
        if not self.options.exact and (shared := shared_option(parts, self.settings)):
            option, first = shared
            rest = projected(traces, group_of.keys() - option)
            return self._in_a_row([projected(traces, option), rest][:: 1 if first else -1], nesting)
        if not self.options.exact:
            parts = [with_borrowed_order(part, parts, self.settings) for part in parts]
        inner = nesting.inner(first=True, last=True)
        return weighted({self.draft.short(self._mine(p, inner)): p.total() + 0.5 for p in parts})

    def _series(
        self, traces: Traces, order: OrderRelations, nesting: _Nesting
    ) -> Expression | None:
        groups = order.consecutive()
        if len(groups) == 1:
            return None
        return self._in_a_row([projected(traces, group) for group in groups], nesting)

    def _in_a_row(self, parts: list[Traces], nesting: _Nesting) -> Expression:
        items = [
            self._mine(part, nesting.inner(first=index == 0, last=index == len(parts) - 1))
            for index, part in enumerate(parts)
        ]
        return series(x if isinstance(x, Series) else self.draft.short(x, words=3) for x in items)

    def _any_order(
        self, traces: Traces, order: OrderRelations, nesting: _Nesting
    ) -> Expression | None:
        groups = order.blocks()
        if len(groups) == 1:
            return None
        before, noise = order.precedence(groups), order.noise
        if not precedences(before, noise, list(map(len, groups)), _MOST_ARCS, self.settings):
            return None
        parts = [self._mine(projected(traces, group), nesting.inner()) for group in groups]
        found = precedences(
            before, noise, list(map(self.draft.arc_count, parts)), _MOST_ARCS, self.settings
        )
        return self.draft.any_order(parts, *found) if found else None

    def _loop(self, traces: Traces, nesting: _Nesting, alike: float = 0.0) -> Expression | None:
        """A loop in which at least the share `alike` of the iterations are the same."""
        iterations = find_iterations(traces, nesting.open_start, nesting.open_end, self.settings)
        if (
            iterations is None
            or max(iterations.bodies.values()) < alike * iterations.bodies.total()
        ):
            return None
        # What is always done in one way is a fixed procedure, unless it plainly goes round.
        same = max(traces.values()) >= (1 - self.options.noise) * traces.total()
        varied = (
            max(iterations.bodies.values()) < (1 - self.options.noise) * iterations.bodies.total()
        )
        if same and varied and (traces.total() > 1 or iterations.bodies.total() < 4):
            return None
        if alike and iterations.counts[1] >= (1 - self.settings.rare_share) * traces.total():
            return None
        body = self._mine(iterations.bodies, nesting.inner())
        if self.draft.can_be_empty(body):
            return None
        is_task = nesting.depth <= 1 and len(alphabet(traces)) > len(self.draft.actions) / 2
        least, most = count_range(iterations, self._rare(traces), self.settings)
        if is_task or (most or least) * self.draft.arc_count(body) > _MOST_ARCS:
            least, most = 1, None
        return Repeat(self.draft.short(body, "Cycle" if is_task else None), least, most)

    def _landmarks(self, traces: Traces, nesting: _Nesting) -> Expression | None:
        """Split at the steps that all traces share, though their actions occur elsewhere too."""
        noise = self._noise(traces)
        head, tail = common_ends(traces, noise)
        if head or tail:
            middle = self._mine(mapped(traces, lambda t: trimmed(t, head, tail)), nesting.inner())
            return series([*map(Action, head), middle, *map(Action, tail)])
        parts = around_landmark(traces, noise, self.settings.landmark_variety)
        return self._in_a_row(parts, nesting) if parts else None
