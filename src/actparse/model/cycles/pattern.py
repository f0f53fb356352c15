"""What one cycle is, according to a grammar."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from actparse.caching import cached_property
from actparse.data.segments import BACKGROUND
from actparse.grammar import Grammar
from actparse.grammar.alignment import Alignment, align
from actparse.grammar.graph import Graph
from actparse.grammar.names import fresh_names
from actparse.grammar.successors import successors
from actparse.grammar.tree import (
    Action,
    Call,
    Choice,
    Expression,
    Repeat,
    Rules,
    Series,
    children,
    choice,
    is_helper,
    series,
    walk,
)

# In a grammar of transitions, a first step begins at least this share of the task's runs, and a
# last step is at least this part as likely to end one as the likeliest.
_USUAL_START, _USUAL_END = 0.3, 0.5
_REMEMBERED_ORDERS = 1024
# Whether a step is needed is told from this many on either side, or a long cycle would be slow.
_NEIGHBOURS = 32


class CyclePattern:
    """The grammar of one cycle: the top rule or, if that is a loop without bound, its body.

    `graph` is the grammar's own with learned weights, which settle ties as they do for deviations.
    """

    def __init__(self, grammar: Grammar, graph: Graph | None = None) -> None:
        self._rules, top = grammar.tree, next(iter(grammar.tree))
        self._body = _once(self._rules, Call(top), top)
        if self._body == Call(top):
            self.graph = graph or grammar.graph
        else:
            [name] = fresh_names(["_cycle"], {*self._rules, *grammar.actions})
            self.graph = Grammar({name: self._body, **self._rules}).graph
        # A shift has thousands of cycles, in a few orders.
        self.align = lru_cache(_REMEMBERED_ORDERS)(self._align)

    def _align(
        self,
        labels: tuple[str, ...],
        open_start: float | None = None,
        open_end: float | None = None,
    ) -> Alignment:
        return align(self.graph, labels, open_start=open_start, open_end=open_end)

    def needs(self, labels: tuple[str, ...], position: int) -> bool:
        """Whether these steps are further from a right cycle without the one at `position`."""
        first, last = max(position - _NEIGHBOURS, 0), position + 1 + _NEIGHBOURS
        ends = 0.0 if first else None, 0.0 if last < len(labels) else None
        without = self.align(labels[first:position] + labels[position + 1 : last], *ends)
        return len(without.edits) > len(self.align(labels[first:last], *ends).edits)

    def missing_time(self, labels: tuple[str, ...], lengths: Mapping[str, float]) -> float:
        """How long the steps take that these lack of a cycle. Of no steps, the shortest cycle."""
        return sum(lengths.get(label, 0) for label in self.align(labels).left_out)

    def variant(self, arcs: Sequence[int]) -> str | None:
        """The alternatives that a path takes. Where the cycle is itself a choice, only that one."""
        used = {self.graph.actions[self.graph.arc_action[arc]] for arc in arcs}
        used.update(*(self.graph.arc_rules[arc] for arc in arcs))
        names = list(dict.fromkeys(self._choices(self._body, used, set())))
        is_choice = isinstance(_resolved(self._rules, self._body), Choice)
        return " / ".join(names[:1] if is_choice else names) or None

    @cached_property
    def restarts(self) -> set[tuple[str, str]]:
        """Pairs of steps between which a new cycle begins, though the grammar could go on.

        A grammar of transitions lets any step follow any other, so no alignment would restart.
        """
        helpers = filter(is_helper, _reached(self._rules, [self._body]) & self._rules.keys())
        if not any(name in _reached(self._rules, [self._rules[name]]) for name in helpers):
            return set()
        table = successors(self.graph)
        table /= table.sum(axis=1, keepdims=True)
        firsts = np.flatnonzero(table[-1, :-1] >= _USUAL_START)
        lasts = np.flatnonzero(table[:-1, -1] >= _USUAL_END * table[:-1, -1].max())
        names = self.graph.actions
        # Where most steps could be the last, none marks the end.
        pairs = {(names[last], names[first]) for last in lasts for first in firsts if last != first}
        return pairs if 2 * len(lasts) < len(names) else set()

    def _choices(self, expression: Expression, used: set[str], entered: set[str]) -> Iterator[str]:
        """The name of each option taken. A choice that a cycle makes many times is no variant."""
        match expression:
            case Call(name) if name in used and name not in entered:
                yield from self._choices(self._rules[name], used, entered | {name})
            case Choice(options):
                for index, option in enumerate(options):
                    if sign := self._sign(option, options[:index] + options[index + 1 :], used):
                        yield sign
                        yield from self._choices(option, used, entered)
                        break
            case Repeat(most=most) if most != 1:
                return
            case _:
                for child in children(expression):
                    yield from self._choices(child, used, entered)

    def _sign(
        self, option: Expression, others: Sequence[Expression], used: Collection[str]
    ) -> str | None:
        """The first name in `option` that was used, and that none of the `others` could have."""
        if any(map(is_helper, _rule_names(option))):
            return None
        elsewhere = _reached(self._rules, others)
        return next((x for x in _names(option) if x in used and x not in elsewhere), None)


def _once(rules: Rules, expression: Expression, task: str) -> Expression:
    """`expression` without its outermost endless repetition, or as it is if it has none."""
    body = _resolved(rules, expression)
    only = set(_names(body)) - {task, BACKGROUND}
    is_endless = any(x == Call(task) or (isinstance(x, Repeat) and not x.most) for x in walk(body))
    match body:
        case _ if is_endless and len(only) == 1 and only <= rules.keys():
            return Call(min(only))  # Such as `Lamp (background Lamp)*` or `Lamp Shift | Lamp`.
        case Repeat(again, _, None) if not _is_any_step(_resolved(rules, again)):
            return again
        case Series((*items, Repeat(Call(name), 0, 1))) if name == task:
            return series(items)
        case Choice(options) if all(isinstance(_resolved(rules, x), Repeat) for x in options):
            return choice(_once(rules, option, task) for option in options)
    return expression


def _is_any_step(expression: Expression) -> bool:
    """`(cut | stir | pour)+` is one task of free order, not a cycle for every step."""
    return isinstance(expression, Choice) and all(isinstance(x, Action) for x in expression.options)


def _resolved(rules: Rules, expression: Expression) -> Expression:
    while isinstance(expression, Call):
        expression = rules[expression.name]
    return expression


def _names(expression: Expression) -> list[str]:
    return [item.name for item in walk(expression) if isinstance(item, Action | Call)]


def _rule_names(expression: Expression) -> list[str]:
    return [item.name for item in walk(expression) if isinstance(item, Call)]


def _reached(rules: Rules, expressions: Sequence[Expression]) -> set[str]:
    """The actions and rules that the expressions use, however deep."""
    found, pending = set[str](), list(expressions)
    while pending:
        expression = pending.pop()
        pending += [rules[name] for name in _rule_names(expression) if name not in found]
        found.update(_names(expression))
    return found
