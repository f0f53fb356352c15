"""Fitting with a grammar so large that each expansion takes seconds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from actparse.grammar import Grammar
from actparse.grammar.builder import GraphBuilder
from actparse.model.expansion.size import MOST_ARCS_WITH_PHASES, check_size, is_lean
from actparse.model.task.task import Task
from actparse.training.settings import Settings


def affordable(settings: Settings, grammar: Grammar | None) -> Settings:
    """The settings that `grammar` leaves room for."""
    if grammar is None or len(grammar.graph.arc_action) <= MOST_ARCS_WITH_PHASES:
        return settings
    check_size(grammar.graph)
    return replace(settings, sampling=replace(settings.sampling, phases=1))


def for_tuning(task: Task, tasks: Mapping[int, Task]) -> tuple[Task, Mapping[int, Task]]:
    """A large grammar's weights are tuned with any step after any, which affords many trials."""
    if not is_lean(task):
        return task, tasks
    actions, builder = task.graph.actions, GraphBuilder(task.graph.actions)
    choice = builder.node()
    builder.link(builder.start, choice)
    for entry, exit_ in map(builder.arc, actions):
        builder.link(choice, entry, 1 / len(actions))
        builder.link(exit_, choice, 1 - 1 / len(actions))
        builder.link(exit_, builder.final, 1 / len(actions))
    loose = replace(task, graph=builder.build())
    return loose, dict.fromkeys(tasks, loose)
