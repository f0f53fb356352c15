"""Rules to text that reads back the same."""

from __future__ import annotations

from collections.abc import Sequence

from actparse.grammar.names import spell
from actparse.grammar.tree import (
    Action,
    AnyOrder,
    Call,
    Choice,
    Expression,
    Repeat,
    Rules,
    Series,
    walk,
)

_WIDTH = 100
_POSTFIX = {(0, 1): "?", (0, None): "*", (1, None): "+"}
_BINDING = {Choice: 0, AnyOrder: 1, Series: 2, Repeat: 3, Action: 4, Call: 4}


def print_rules(rules: Rules) -> str:
    """One rule after another, with long ones wrapped."""
    raw = any(isinstance(found, Choice) and found.raw for found in walk(*rules.values()))
    lines = ["%raw_weights"] if raw else []
    margin = min(max(map(len, rules)), 24)
    for name, body in rules.items():
        head = f"{name:<{margin}} ->"
        words = _words(body, 0)
        rows = [words]
        if isinstance(body, Choice) and len(" ".join([head, *words])) > _WIDTH:
            rows = _alternatives(body)
        for row in rows:
            lines += _wrap(head, row, " " * (margin + 3))
            head = " " * (margin + 2) + "|"
    return "\n".join(lines) + "\n"


def print_expression(expression: Expression) -> str:
    """An expression on one line."""
    return " ".join(_words(expression, 0))


def _wrap(head: str, words: list[str], indent: str) -> list[str]:
    lines = [f"{head} {words[0]}"]
    for word in words[1:]:
        if len(lines[-1]) + len(word) >= _WIDTH or (word == "where" and len(lines) > 1):
            lines.append(indent)
        lines[-1] += f" {word}"
    return lines


def _words(expression: Expression, binding: int) -> list[str]:
    """The pieces between which a line may break, bracketed if looser than `binding`."""
    match expression:
        case Action(name):
            return [spell(name)]
        case Call(name):
            return [name]
        case Series(()):
            return ["()"]
        case Series(items):
            words = [word for item in items for word in _words(item, 3)]
        case Choice():
            words = _joined(_alternatives(expression), "|")
        case AnyOrder(parts, before):
            words = _joined([_words(part, 2) for part in parts], "&")
            if before:
                words += ["where", *_order(parts, before)]
        case Repeat(body, least, most):
            count = f"{least}" if least == most else f"{least},{'' if most is None else most}"
            words = _words(body, 4)
            words[-1] += _POSTFIX.get((least, most), f"{{{count}}}")
    if _BINDING[type(expression)] < binding:
        words[0] = "(" + words[0]
        words[-1] += ")"
    return words


def _alternatives(expression: Choice) -> list[list[str]]:
    rows = [_words(option, 1) for option in expression.options]
    for row, weight in zip(rows, expression.weights, strict=True):
        if weight is not None:
            row[-1] += f" [{repr(float(weight)).removesuffix('.0')}]"
    return rows


def _joined(rows: list[list[str]], sign: str) -> list[str]:
    for row in rows[1:]:
        row[0] = f"{sign} {row[0]}"
    return [word for row in rows for word in row]


def _order(parts: Sequence[Expression], before: Sequence[tuple[int, int]]) -> list[str]:
    """The pairs, strung into chains such as `a < b < c`."""
    names = {index: print_expression(_named(parts[index])) for pair in before for index in pair}
    chains: list[list[int]] = []
    for earlier, later in before:
        head = next((chain for chain in chains if chain[-1] == earlier), None)
        rest = next((chain for chain in chains if chain[0] == later), None)
        if head is None:
            chains.append(head := [earlier])
        head += rest or [later]
        chains = [chain for chain in chains if chain is not rest]
    texts = [" < ".join(names[index] for index in chain) for chain in chains]
    return [*(text + "," for text in texts[:-1]), texts[-1]]


def _named(part: Expression) -> Expression:
    return _named(part.body) if isinstance(part, Repeat) else part
