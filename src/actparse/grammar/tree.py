"""The expressions that rules are made of."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

Place: TypeAlias = tuple[int, int] | None  # line and column, if it was read from text


class LocatedError(Exception):
    """Something wrong at a place. `Grammar` adds the file and shows the line."""

    def __init__(self, message: str, place: Place = None, *, limit: bool = False) -> None:
        super().__init__(message)
        self.place, self.limit = place, limit


@dataclass(frozen=True, slots=True)
class Action:
    """One use of an action."""

    name: str


@dataclass(frozen=True, slots=True)
class Call:
    """One use of a rule."""

    name: str
    place: Place = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Series:
    """Items one after another. With none, it matches nothing."""

    items: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class Choice:
    """One of the options. `weights` are as written, and None where left out."""

    options: tuple[Expression, ...]
    weights: tuple[float | None, ...]
    raw: bool = False  # the weights are used as given, and a missing one is 1

    @property
    def probabilities(self) -> list[float]:
        """The weight that each option really has."""
        if self.raw:
            return [1.0 if weight is None else weight for weight in self.weights]
        written = math.fsum(weight for weight in self.weights if weight is not None)
        if missing := self.weights.count(None):
            share = (1 - written) / missing
            return [share if weight is None else weight for weight in self.weights]
        return [(weight or 0.0) / written for weight in self.weights]


@dataclass(frozen=True, slots=True)
class AnyOrder:
    """Each part once, as a whole block. In a pair of `before`, the first part comes earlier."""

    parts: tuple[Expression, ...]
    before: tuple[tuple[int, int], ...] = ()
    place: Place = field(default=None, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class Repeat:
    """The body from `least` to `most` times, or without bound if `most` is None."""

    body: Expression
    least: int
    most: int | None
    place: Place = field(default=None, compare=False, repr=False)


Expression: TypeAlias = Action | Call | Series | Choice | AnyOrder | Repeat
Rules: TypeAlias = dict[str, Expression]  # the task comes first

NOTHING = Series()


def series(items: Iterable[Expression]) -> Expression:
    """The items in a row, in the form that reading gives: flat, and one item as itself."""
    flat = [
        inner for item in items for inner in (item.items if isinstance(item, Series) else [item])
    ]
    return flat[0] if len(flat) == 1 else Series(tuple(flat))


def choice(
    options: Iterable[Expression], weights: Iterable[float | None] | None = None
) -> Expression:
    """One of the options, in the form that reading gives."""
    options = tuple(options)
    if len(options) == 1:
        return options[0]
    return Choice(options, (None,) * len(options) if weights is None else tuple(weights))


def children(expression: Expression) -> tuple[Expression, ...]:
    """The expressions directly inside."""
    match expression:
        case Series():
            return expression.items
        case Choice():
            return expression.options
        case AnyOrder():
            return expression.parts
        case Repeat():
            return (expression.body,)
    return ()


def walk(*expressions: Expression) -> Iterator[Expression]:
    """The expressions and all inside them, in the order of the text. A shared one comes once."""
    pending, seen = list(reversed(expressions)), set()
    while pending:
        expression = pending.pop()
        if id(expression) not in seen:
            seen.add(id(expression))
            yield expression
            pending.extend(reversed(children(expression)))


def part_name(part: Expression) -> str | None:
    """What `where` calls a part of an `&` group: `peel` for `peel`, `peel?` or `peel+`."""
    while isinstance(part, Repeat):
        part = part.body
    return part.name if isinstance(part, Action | Call) else None


def is_helper(rule: str) -> bool:
    """A rule whose name starts with `_` shapes the grammar but is never reported."""
    return rule.startswith("_")
