"""How much of the expansion a large grammar can afford."""

from __future__ import annotations

from actparse.errors import LimitError
from actparse.grammar.graph import Graph
from actparse.model.task.task import Task

# Past this many arcs of a grammar, `fit` gives each step one phase.
MOST_ARCS_WITH_PHASES = 12_000
MAX_MODEL_ARCS = 60_000


def is_lean(task: Task) -> bool:
    """Whether steps share their gaps, are swapped only by jumps, and pause only between phases."""
    return len(task.graph.arc_action) > task.settings.most_full_arcs


def check_size(graph: Graph) -> None:
    """Refuse a grammar whose model would take several gigabytes."""
    if (arcs := len(graph.arc_action)) > MAX_MODEL_ARCS:
        raise LimitError(
            f"The grammar has {arcs:,} arcs, and a model takes at most {MAX_MODEL_ARCS:,}: each "
            "step of an any-order group doubles them. Add the precedences that hold with `where`, "
            "split the group, or write it as a loop, (a | b | c)+, which lets steps repeat."
        )
