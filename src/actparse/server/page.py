"""The live page, made for one model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from actparse import web
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.grammar import tree
from actparse.grammar.graph import Graph
from actparse.grammar.successors import successors

if TYPE_CHECKING:
    from actparse.model.base import Model


def live_page(model: Model, *, forecasts: bool) -> str:
    """The page's HTML. `forecasts` says whether the model's tracker makes any."""
    grammar = model.grammar
    data = {
        "timed": model.rate is not None,
        "period": 1 / model.rate if model.rate else 0,
        "swatches": web.swatches([*model.actions, UNKNOWN]),
        "forecasts": forecasts,
        "restarts": _restarts(grammar.graph) if grammar else (),
        "rules": _outermost_first(grammar.graph) if grammar else (),
        "outline": _outline(model),
    }
    scripts = ("panels", "connection")
    return web.render(
        "actparse.server", title="actparse live", scripts=scripts, data=data, connects=True
    )


def _outermost_first(graph: Graph) -> list[str]:
    depths: dict[str, int] = {}
    for rules in dict.fromkeys(graph.arc_rules):
        for depth, rule in enumerate(rules):
            depths[rule] = max(depth, depths.get(rule, 0))
    return sorted(depths, key=depths.__getitem__)


def _restarts(graph: Graph) -> list[list[str]]:
    """Pairs of actions that, one after the other, mean that a new cycle has begun."""
    follows = successors(graph) > 0
    at_an_edge = follows[:-1, -1:] | follows[-1:, :-1]
    pairs = np.argwhere(at_an_edge & ~follows[:-1, :-1])
    return [[graph.actions[last], graph.actions[first]] for last, first in pairs if last != first]


def _outline(model: Model) -> list[tuple[str, list[str]]]:
    """Each action once, in the task's order, in rows named by the rule that it is in."""
    homes = {} if model.grammar is None else _homes(model.grammar.tree)
    rows: list[tuple[str, list[str]]] = []
    for action in dict.fromkeys([*homes, *model.actions]):
        if action != BACKGROUND:
            if not rows or rows[-1][0] != homes.get(action, ""):
                rows.append((homes.get(action, ""), []))
            rows[-1][1].append(action)
    return rows


def _homes(rules: tree.Rules) -> dict[str, str]:
    """Actions in reading order, each with the rule that first uses it. The task itself is ""."""
    task = next(iter(rules))
    homes: dict[str, str] = {}
    pending, entered = [(rules[task], "")], {task}
    while pending:
        expression, home = pending.pop()
        if isinstance(expression, tree.Action):
            homes.setdefault(expression.name, home)
        elif isinstance(expression, tree.Call) and (name := expression.name) not in entered:
            entered.add(name)
            pending.append((rules[name], home if tree.is_helper(name) else name))
        pending += [(child, home) for child in reversed(tree.children(expression))]
    return homes
