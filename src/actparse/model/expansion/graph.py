"""A task as the engine sees it: a graph, its durations and its columns of scores."""

from __future__ import annotations

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.known import Known
from actparse.data.segments import BACKGROUND
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.parse import Parse
from actparse.inference.parser import Parser
from actparse.model.expansion.columns import ColumnSource, ScoreColumns
from actparse.model.expansion.durations import role_duration
from actparse.model.expansion.roles import ArcKind
from actparse.model.expansion.wiring import CycleEnding, wire
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task


class ExpandedGraph:
    """A task's grammar with phases, pauses, background and deviations. Get one from `expand`.

    `roles` and the arrays named `arc_*` have one entry per arc of `parser.graph`. `arc_action`
    indexes the task's actions, and is one past the last for the unknown step.
    """

    def __init__(self, task: Task, *, live: bool, pauses: bool) -> None:
        # A copy, since a reference from here would keep the task's entry in `_expansions` alive.
        self.task = task = replace(task)
        self._live, self._pauses = live, pauses
        ending = CycleEnding.RESTARTS if live else CycleEnding.MAY_RESTART
        graph, self.roles = wire(task, ending, pauses=pauses)
        named = {role.name: role for role in self.roles}
        least = task.settings.least_spread
        self.durations = {name: role_duration(task, role, least) for name, role in named.items()}
        index = {action: position for position, action in enumerate(task.actions)}
        self.arc_action = np.array([index.get(role.label, len(index)) for role in self.roles])
        self.arc_kind = np.array([role.kind for role in self.roles])
        self.arc_phase = np.array([role.phase for role in self.roles])
        self.arc_phases = np.array([role.phases for role in self.roles])
        self.parser = Parser(graph, self.durations, labels=self.labels, lenient=True)
        self.columns = ScoreColumns([named[name] for name in self.parser.actions], task, live=live)

    def parse(self, source: ColumnSource, known: Known | None = None) -> Parse:
        """The engine's parse of a whole recording, which may start late and stop early."""
        return self.parser.parse(
            source, open_start=self.open_start, open_end=self.open_end, known=known
        )

    @cached_property
    def labels(self) -> ArcLabels:
        """How arcs join into the user's steps."""
        actions, kind = self.task.actions, self.arc_kind
        pause = kind == ArcKind.PAUSE
        joins = (self.arc_phase > 0) | pause | (self.arc_action == actions.index(BACKGROUND))
        if not self._live:
            # Live, each unknown step is announced as it starts. Offline, a run of them is one.
            joins |= kind == ArcKind.UNKNOWN
        return ArcLabels(
            actions=actions,
            rules=self.task.graph.rules,
            action=self.arc_action,
            joins=joins,
            done_before=np.where(pause, 0.5, self.arc_phase / self.arc_phases),
            share=np.where(pause, 0.0, 1 / self.arc_phases),
        )

    @cached_property
    def open_start(self) -> Floats:
        """(arcs,) weights on a recording that begins inside each arc, by the time spent there."""
        kind, settings = self.arc_kind, self.task.settings
        means = np.array([self.durations[role.name].mean for role in self.roles])
        time = means * np.isin(kind, (ArcKind.PHASE, ArcKind.GAP))
        time[spare := np.array([role.spare for role in self.roles])] = 0
        time[kind == ArcKind.GAP] *= np.mean(list(self.task.timing.gap_rates.values()))
        weights = settings.cut_rate * time / time.sum()
        odd = np.isin(kind, (ArcKind.PAUSE, ArcKind.UNKNOWN))
        weights[odd] = settings.odd_start_share * weights[~spare].mean()
        return weights

    @cached_property
    def open_end(self) -> Floats:
        """(arcs,) weights on a recording that stops inside each arc."""
        # A step that ends the recording properly pays for ending on that very frame, so an
        # interruption must pay for its frame too.
        weight = self.task.settings.cut_rate / self.task.timing.recording_mean
        return np.full(len(self.roles), weight)

    @cached_property
    def nominal(self) -> Parser:
        """The same arcs, joined and timed as in one faultless cycle. Idle leads into it."""
        faultless = replace(self.task, rates=DeviationRates())
        named = {role.name: role for role in self.roles}
        durations = {name: role_duration(self.task, role) for name, role in named.items()}
        return Parser(wire(faultless, CycleEnding.ENDS, pauses=self._pauses)[0], durations)


_expansions: WeakKeyDictionary[Task, dict[tuple[bool, bool], ExpandedGraph]] = WeakKeyDictionary()


def expand(task: Task, *, live: bool = False, pauses: bool = True) -> ExpandedGraph:
    """The task as the engine runs it, made once. A live one awaits the next cycle, never ending."""
    made = _expansions.setdefault(task, {})
    if (live, pauses) not in made:
        made[live, pauses] = ExpandedGraph(task, live=live, pauses=pauses)
    return made[live, pauses]
