"""Grammar text to rules."""

from __future__ import annotations

import json
import math
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from lark import Token

from actparse.grammar.names import fresh_names, spell
from actparse.grammar.syntax import parse, place
from actparse.grammar.tree import (
    NOTHING,
    Action,
    AnyOrder,
    Call,
    Choice,
    Expression,
    LocatedError,
    Place,
    Repeat,
    Rules,
    choice,
    part_name,
    series,
)

_POSTFIX = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_COUNT = re.compile(r"\{(\d{0,12})(,?)(\d{0,12})\}")
_LARGEST_WEIGHT = 1e300  # so that sums stay finite


def read_rules(text: str) -> tuple[Rules, dict[str, Place]]:
    """The rules, the task first, and where each is defined."""
    return _RuleReader(parse(text)).read()


class _RuleReader:
    """Resolves names, weights and counts in the syntax tree."""

    def __init__(self, syntax: Any) -> None:
        self.options: dict[str, list[Any]] = defaultdict(list)
        self.places: dict[str, Place] = {}
        self.raw = False
        directives = []
        for entry in syntax.children:
            if isinstance(entry, Token):
                directives.append(entry)
            else:
                head, body = entry.children
                name = head[:-2].rstrip()
                self.options[name] += body.children
                self.places.setdefault(name, place(head))
        if not self.options:
            raise LocatedError(
                "There are no rules. Write one such as: Task -> reach grasp lift", (1, 1)
            )
        self.start = next(iter(self.options))
        for directive in directives:
            self._obey(directive)
        # NLTK allows walk -> 'walk', but a query by name must have one meaning.
        words = list(syntax.scan_values(lambda value: isinstance(value, Token)))
        quoted = {_text(word) for word in words if word.type in ("QUOTED", "ESCAPED")}
        taken = {*quoted, *self.options, *map(str, words)}
        self.names = {
            name: fresh_names([f"{name}_rule"], taken)[0] if name in quoted else name
            for name in self.options
        }

    def read(self) -> tuple[Rules, dict[str, Place]]:
        order = dict.fromkeys([self.start, *self.options])
        rules = {self.names[name]: self._choice(self.options[name]) for name in order}
        return rules, {self.names[name]: self.places[name] for name in order}

    def _obey(self, directive: Token) -> None:
        match directive[1:].split():
            case ["start", name] if name in self.options:
                self.start = name
            case ["start", name]:
                raise LocatedError(f"%start names {name!r}, which has no rule.", place(directive))
            case ["raw_weights"]:
                self.raw = True
            case _:
                raise LocatedError(
                    "Expected %start RULE or %raw_weights. A comment starts with #.",
                    place(directive),
                )

    def _expression(self, node: Any) -> Expression:
        if isinstance(node, Token):
            if node.type == "NAME" and node in self.names:
                return Call(self.names[node], place(node))
            return NOTHING if node in ("''", '""') else Action(_text(node))
        match node.data:
            case "choice":
                return self._choice(node.children)
            case "repeat":
                body, count = node.children
                return Repeat(self._expression(body), *_bounds(count), place(count))
            case "any_order":
                return self._any_order(node)
        return series(map(self._expression, node.children))

    def _choice(self, alternatives: list[Any]) -> Expression:
        options, weights, last = [], [], None
        for alternative in alternatives:
            option: Expression = NOTHING
            weight = None
            for child in alternative.children:
                if isinstance(child, Token) and child.type == "WEIGHT":
                    weight, last = _weight(child), place(child)
                else:
                    option = self._expression(child)
            options.append(option)
            weights.append(weight)
        written = math.fsum(weight or 0 for weight in weights)
        if None not in weights and written == 0:
            raise LocatedError(
                "Every alternative has the weight 0. Give one a positive weight.", last
            )
        if self.raw and weights != [None]:
            return Choice(tuple(options), tuple(weights), raw=True)
        if None in weights and written > 1 - 1e-12:
            raise LocatedError(
                f"The weights add up to {written:g}, which leaves nothing for the alternatives "
                "without one. Lower them, or give every alternative a weight.",
                last,
            )
        return choice(options, weights)

    def _any_order(self, node: Any) -> AnyOrder:
        *members, order = node.children
        parts = tuple(map(self._expression, members))
        first = next(node.scan_values(lambda value: isinstance(value, Token)), None)
        start = None if first is None else place(first)
        if order is None:
            return AnyOrder(parts, (), start)
        named: dict[str | None, list[int]] = defaultdict(list)
        for index, part in enumerate(parts):
            named[part_name(part)].append(index)
        keyword, *chains = order.children
        before: set[tuple[int, int]] = set()
        for chain in chains:
            indices = [index for word in chain.children for index in self._parts(word, named)]
            if len(indices) < 2:
                raise LocatedError("Expected an order such as a < b.", place(chain.children[0]))
            before.update(pairwise(indices))
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for earlier, later in before:
            sorter.add(later, earlier)
        try:
            sorter.prepare()
        except CycleError as error:
            circle = " < ".join(spell(part_name(parts[index]) or "") for index in error.args[1])
            raise LocatedError(
                f"No order can satisfy {circle}. Remove one of these.", place(keyword)
            ) from None
        return AnyOrder(parts, tuple(sorted(before)), start)

    def _parts(self, word: Token, named: dict[str | None, list[int]]) -> list[int]:
        """The parts that a word of `where` names: a name may hold <, so a<b is one word."""
        names = [_text(word)]
        if word.type == "NAME":
            if self.names.get(word, word) not in named:
                names = word.split("<")
            names = [self.names.get(name, name) for name in names]
        for name in names:
            if not named.get(name):
                raise LocatedError(
                    f"{name!r} is not a part of this & group. `where` names whole parts, "
                    "with spaces around <; put a longer part in a rule of its own.",
                    place(word),
                )
            if len(named[name]) > 1:
                raise LocatedError(
                    f"{name!r} is in this & group twice. Wrap each use in a rule of its own.",
                    place(word),
                )
        return [named[name][0] for name in names]


def _text(word: Token) -> str:
    if word.type != "ESCAPED":
        return word[1:-1] if word.type == "QUOTED" else str(word)
    try:
        return str(json.loads(word[1:]))
    except ValueError:
        raise LocatedError('After $ comes a JSON string, such as $"a\\tb".', place(word)) from None


def _weight(word: Token) -> float:
    try:
        weight = float(word[1:-1])
    except ValueError:
        weight = math.nan
    if not 0 <= weight <= _LARGEST_WEIGHT:
        raise LocatedError(
            "A weight is a number of 0 or more, with a decimal point, such as [0.3].", place(word)
        )
    return weight


def _bounds(word: Token) -> tuple[int, int | None]:
    if word in _POSTFIX:
        return _POSTFIX[word]
    found = _COUNT.fullmatch(re.sub(r"\s*([{,}])\s*", r"\1", word[:100]))
    if not found or not (found[1] or found[3]) or (found[3] and not found[2]):
        raise LocatedError("Write a count as {3}, {2,4} or {2,}.", place(word))
    least = int(found[1] or 0)
    most = least if not found[2] else int(found[3]) if found[3] else None
    if most is not None and most < least:
        raise LocatedError(f"Put the smaller count first: {{{most},{least}}}.", place(word))
    return least, most
