"""A task's graph and timing as plain values, checked on the way back in."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from actparse.arrays import Ints
from actparse.data.durations import MAX_TABLE
from actparse.errors import ModelFileError
from actparse.grammar.graph import Graph
from actparse.model.task.timing import StepLength, TaskTiming

_ARC_ARRAYS = {"step_action": "arc_action", "step_entry": "arc_entry", "step_exit": "arc_exit"}
_LINK_ARRAYS = ("link_source", "link_target", "link_weight")


def require(condition: Any, what: str) -> None:
    """Refuse a stored task in which `what` is not as it must be."""
    if not condition:
        raise ModelFileError(f"The model's {what} is damaged. Fit the model again.")


def names(stored: Iterable[Any], what: str) -> tuple[str, ...]:
    """A stored list of text."""
    require(isinstance(stored, list) and all(isinstance(name, str) for name in stored), what)
    return tuple(stored)


def graph_to_stored(graph: Graph) -> dict[str, Any]:
    """The compiled graph, so that a model does not change when the compiler does."""
    contexts = dict.fromkeys(graph.arc_rules)
    number = {rules: index for index, rules in enumerate(contexts)}
    return {
        "actions": list(graph.actions),
        "node_count": graph.node_count,
        **{key: getattr(graph, name) for key, name in _ARC_ARRAYS.items()},
        **{name: getattr(graph, name) for name in _LINK_ARRAYS},
        "contexts": [list(rules) for rules in contexts],
        "step_context": np.array([number[rules] for rules in graph.arc_rules], dtype=np.int64),
        "rules": [
            {"name": rule, "opens": nodes.tolist(), "closes": graph.closes[rule].tolist()}
            for rule, nodes in graph.opens.items()
        ],
    }


def graph_from_stored(stored: Mapping[str, Any]) -> Graph:
    """The inverse of `graph_to_stored`, with the guarantees that `Graph` lists."""
    count, actions = stored["node_count"], names(stored["actions"], "list of actions")
    contexts = [names(rules, "list of rules") for rules in stored["contexts"]]
    entry, exit_ = _indices(stored["step_entry"], count), _indices(stored["step_exit"], count)
    source, target = _indices(stored["link_source"], count), _indices(stored["link_target"], count)
    action = _indices(stored["step_action"], len(actions))
    context = _indices(stored["step_context"], len(contexts))
    weight = np.asarray(stored["link_weight"], dtype=float)
    rules = names([rule["name"] for rule in stored["rules"]], "list of rules")
    opens, closes = (
        {rule["name"]: _indices(rule[side], count) for rule in stored["rules"]}
        for side in ("opens", "closes")
    )
    require(0 < len(entry) == len(exit_) == len(action) == len(context), "list of steps")
    require(source.shape == target.shape == weight.shape, "list of links")
    require(isinstance(count, int) and count <= 2 * (len(entry) + len(source)) + 2, "graph")
    require((source < target).all() and (np.diff(source) >= 0).all(), "order of links")
    require((np.abs(weight) < 700).all(), "weight of a link")
    for ends, link_ends, forbidden in ((entry, source, count - 1), (exit_, target, 0)):
        alone = len(np.unique(ends)) == len(ends) and not np.isin(ends, link_ends).any()
        require(alone and forbidden not in ends, "graph")
    require(set(rules).isdisjoint(actions), "list of rules")
    require(all(set(around) <= set(rules) for around in contexts), "list of rules")
    arc_rules = tuple(contexts[index] for index in context)
    return Graph(
        actions, count, action, entry, exit_, arc_rules, source, target, weight, opens, closes
    )


def timetable_to_stored(timing: TaskTiming) -> dict[str, Any]:
    """One record per action, since names make poor keys."""
    return {
        "actions": [
            {
                "name": action,
                "length": list(length),
                "gap_rate": timing.gap_rates[action],
                "gap": list(timing.gaps[action]) if action in timing.gaps else None,
            }
            for action, length in timing.lengths.items()
        ],
        "idle_rate": timing.idle_rate,
        "idle_mean": timing.idle_mean,
        "recording_mean": timing.recording_mean,
    }


def timetable_from_stored(stored: Mapping[str, Any]) -> TaskTiming:
    """The inverse of `timetable_to_stored`."""
    rows = {row["name"]: row for row in stored["actions"]}
    return TaskTiming(
        {action: _length(row["length"]) for action, row in rows.items()},
        {action: chance(row["gap_rate"]) for action, row in rows.items()},
        {action: _length(row["gap"]) for action, row in rows.items() if row["gap"] is not None},
        chance(stored["idle_rate"]),
        _positive(stored["idle_mean"], 1e12),
        _positive(stored["recording_mean"], math.inf),
    )


def chance(stored: Any) -> float:
    """A stored probability that leaves both outcomes possible."""
    return _positive(stored, 1.0)


def _positive(stored: Any, limit: float) -> float:
    require(isinstance(stored, int | float) and 1e-12 < stored < limit, "timetable")
    return float(stored)


def _length(stored: Any) -> StepLength:
    median, spread = stored
    return StepLength(_positive(median, MAX_TABLE), _positive(spread, 20.0))


def _indices(stored: Any, count: int) -> Ints:
    values = np.asarray(stored)
    whole = values.ndim == 1 and (values.dtype.kind in "iu" or not values.size)
    require(whole and ((values >= 0) & (values < count)).all(), "graph")
    return values.astype(np.int64)
