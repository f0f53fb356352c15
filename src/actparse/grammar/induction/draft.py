"""The rules of a grammar under construction, with names that a person can read."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from actparse.grammar.grammar import Grammar
from actparse.grammar.names import fresh_names
from actparse.grammar.tree import (
    Action,
    AnyOrder,
    Call,
    Choice,
    Expression,
    Repeat,
    Rules,
    Series,
    children,
    is_helper,
    part_name,
    walk,
)

_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_]+")


class GrammarDraft:
    """Collects rules for a task with these actions."""

    def __init__(self, actions: Sequence[str]) -> None:
        self.actions, self.taken = actions, set(actions)
        [self._task] = fresh_names(["Task"], self.taken)
        self._rules: Rules = {}
        self._group_arcs: dict[AnyOrder, int] = {}
        self._aliases: dict[str, str] = {}

    def add_aliases(self, actions: dict[str, str]) -> None:
        """Let these labels stand for their actions until the grammar is finished."""
        self._aliases.update(actions)

    def add_states(self, rules: Rules) -> None:
        """Add an automaton's rules, whose names are already taken."""
        self._rules.update(rules)

    def named(self, expression: Expression, wish: str | None = None) -> Call:
        """A call of a new rule with this body."""
        if wish is None:
            bodies = [expression, *map(self._rules.__getitem__, self._reached(expression))]
            used = dict.fromkeys(x.name for x in walk(*bodies) if isinstance(x, Action))
            wishes = list(_name_ideas(list(used)))
            wish = next((idea for idea in wishes if idea not in self.taken), wishes[0])
        [name] = fresh_names([wish], self.taken)
        self._rules[name] = expression
        return Call(name)

    def short(self, expression: Expression, wish: str | None = None, words: int = 2) -> Expression:
        """The expression, in a rule of its own if it has more than a few words."""
        long = sum(isinstance(item, Action | Call) for item in walk(expression)) > words
        return self.named(expression, wish) if long else expression

    def any_order(
        self, parts: list[Expression], before: list[tuple[int, int]], arcs: int
    ) -> AnyOrder:
        """An `&` group that compiles to this many arcs, with parts that `where` can name."""
        uses = Counter(part_name(self._plain(part)) for part in parts)
        unique = [not before or uses[part_name(self._plain(part))] == 1 for part in parts]
        group = AnyOrder(tuple(map(self._nameable, parts, unique)), tuple(before))
        self._group_arcs[group] = arcs
        return group

    def _nameable(self, part: Expression, unique: bool) -> Expression:
        if isinstance(part, Repeat):
            return Repeat(self._nameable(part.body, unique), part.least, part.most)
        return part if unique and part_name(part) is not None else self.named(part)

    def arc_count(self, expression: Expression) -> int:
        """About how many arcs the expression compiles to."""
        states = {item.name for item in walk(expression) if isinstance(item, Call)}
        if any(map(is_helper, states)):
            return len(list(self._reached(expression)))
        match expression:
            case Action():
                return 1
            case Call(name):
                return self.arc_count(self._rules[name])
            case AnyOrder():
                return self._group_arcs[expression]
            case Repeat(body, _, most):
                return self.arc_count(body) * (most or 1)
        return sum(map(self.arc_count, children(expression)))

    def can_be_empty(self, expression: Expression) -> bool:
        """Whether there is a way through with no action."""
        match expression:
            case Action():
                return False
            case Call(name):
                return self.can_be_empty(self._rules[name])
            case Repeat(least=0):
                return True
        ways = map(self.can_be_empty, children(expression))
        return any(ways) if isinstance(expression, Choice) else all(ways)

    def finish(self, task: Expression) -> Grammar:
        """The grammar of this task, with its rules from the top down and automata last."""
        names = sorted(self._reached(task), key=is_helper)
        rules = {self._task: task, **{name: self._rules[name] for name in names}}
        return Grammar({name: self._plain(body) for name, body in rules.items()})

    def _plain(self, expression: Expression) -> Expression:
        match expression:
            case _ if not self._aliases:
                pass
            case Action(name):
                return Action(self._aliases.get(name, name))
            case Series(items):
                return Series(tuple(map(self._plain, items)))
            case Choice(options):
                return replace(expression, options=tuple(map(self._plain, options)))
            case AnyOrder(parts):
                return replace(expression, parts=tuple(map(self._plain, parts)))
            case Repeat(body):
                return replace(expression, body=self._plain(body))
        return expression

    def _reached(self, expression: Expression) -> Iterator[str]:
        pending, seen = [item.name for item in walk(expression) if isinstance(item, Call)], set()
        pending.reverse()
        while pending:
            if (name := pending.pop()) not in seen:
                seen.add(name)
                yield name
                pending += [x.name for x in walk(self._rules[name]) if isinstance(x, Call)][::-1]


def _name_ideas(actions: list[str]) -> Iterator[str]:
    """`WingA` for `wing_a1` and `wing_a2`, from the words that most share. Else from the first."""
    words = [list(dict.fromkeys(_words(action))) for action in actions]
    uses = Counter(word for found in words for word in found)
    shared = [word for word, count in uses.items() if count > 0.6 * len(actions)][:3]
    if sum(map(len, shared)) > 2:
        yield camel_case(*shared)
    yield camel_case(*words[0][:2], "steps")
    yield camel_case(*words[0][:2], "to", *words[-1][:2])


def _words(text: str) -> list[str]:
    """The words of `cut_tomato2` or `cutTomato`, without numbers."""
    return _WORD.findall(text)


def camel_case(*texts: str) -> str:
    """The first few words as one name."""
    return "".join(word.capitalize() for word in _words(" ".join(texts))[:5])
