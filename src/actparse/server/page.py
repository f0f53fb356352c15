"""The live page, made for one model."""

from __future__ import annotations

import hashlib
from typing import TYPE_CHECKING

from actparse import web
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.grammar import tree
from actparse.grammar.graph import Graph

if TYPE_CHECKING:
    from actparse.model.base import Model


def live_page(model: Model, *, forecasts: bool) -> tuple[str, str]:
    """The page's HTML, and a version by which an open page can tell that it is another model's.

    `forecasts` says whether the model's tracker makes any.
    """
    grammar = model.grammar
    data = {
        "timed": model.rate is not None,
        "period": 1 / model.rate if model.rate else 0,
        "swatches": web.swatches([*model.actions, UNKNOWN]),
        "forecasts": forecasts,
        "rules": _outermost_first(grammar.graph) if grammar else (),
        "outline": _outline(model),
    }
    version = hashlib.sha256(repr(data).encode()).hexdigest()[:16]
    page = web.render(
        "actparse.server",
        title="actparse live",
        scripts=("panels", "cycles", "connection"),
        data=data | {"version": version},
        connects=True,
        components=("timeline",),
    )
    return page, version


def _outermost_first(graph: Graph) -> list[str]:
    depths: dict[str, int] = {}
    for rules in dict.fromkeys(graph.arc_rules):
        for depth, rule in enumerate(rules):
            depths[rule] = max(depth, depths.get(rule, 0))
    return sorted(depths, key=depths.__getitem__)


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
