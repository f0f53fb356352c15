"""A learned task as the engine sees it: a graph, durations and columns of scores."""

from __future__ import annotations

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from actparse.arrays import Bools, Floats
from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND, Segment
from actparse.data.step_scores import StepScores
from actparse.grammar.graph import Graph
from actparse.inference.parse import Parse
from actparse.inference.parser import Parser
from actparse.inference.paths import Path
from actparse.model.expansion.columns import (
    NO_COLUMN,
    PAUSE_COLUMN,
    UNKNOWN_COLUMN,
    ColumnSource,
    FavouringSource,
    ScoreColumns,
)
from actparse.model.expansion.plan import ArcKind, ArcRole, CycleEnding, ExpansionPlan
from actparse.model.expansion.wiring import wire
from actparse.model.task.order import DeviationRates
from actparse.model.task.task import Task
from actparse.model.task.timing import StepLength, TaskTiming

# The chance that a recording starts after the task did, and that it stops before the task does.
_CUT_RATE = 0.05
_UNKNOWN_SPREAD = 0.8
# Nats for agreeing with the posterior throughout a step of the usual length.
_AGREEMENT = 80.0
_PHASE_SHARE = 0.5
_SHORTEST_PHASE = 2


class ExpandedGraph:
    """The arrays named `arc_*` have one entry per arc of `parser.graph`.

    `arc_action` indexes `actions`, and is -1 for the unknown step. `arc_kind` holds `ArcKind`s.
    A phase is `arc_part` of `arc_parts`.
    """

    def __init__(
        self, plan: ExpansionPlan, timing: TaskTiming, actions: Sequence[str], phases: int
    ) -> None:
        self.plan, self.timing = plan, timing
        self.actions, self.phases = tuple(actions), phases
        graph, self.roles = wire(plan)
        self._roles = {role.name: role for role in self.roles}
        self.durations = {name: self._duration(role) for name, role in self._roles.items()}
        self.parser = Parser(graph, self.durations)
        index = {action: position for position, action in enumerate(self.actions)}
        self.arc_action = np.array([index.get(role.label, -1) for role in self.roles])
        self.arc_kind = np.array([role.kind for role in self.roles])
        self.arc_part = np.array([role.part for role in self.roles])
        self.arc_parts = np.array([role.parts for role in self.roles])

    @cached_property
    def columns(self) -> ScoreColumns:
        """Turns a detector's scores into the engine's, in the order of `parser.actions`."""
        names = tuple(self.parser.actions)
        frames, starts, ends = np.array([self._columns(self._roles[name]) for name in names]).T
        background = self.actions.index(BACKGROUND) * self.phases
        return ScoreColumns(names, frames.copy(), starts.copy(), ends.copy(), background)

    @cached_property
    def open_start(self) -> Floats:
        """(steps,) weights on a recording that begins in the middle of each step."""
        time = self._step_means * np.isin(self.arc_kind, (ArcKind.PHASE, ArcKind.GAP))
        gaps = self.arc_kind == ArcKind.GAP
        time[gaps] *= np.mean(list(self.plan.gap_rates.values()))
        weights = _CUT_RATE * time / time.sum()
        weights[np.isin(self.arc_kind, (ArcKind.PAUSE, ArcKind.UNKNOWN))] = weights.mean() / 100
        return weights

    @cached_property
    def open_end(self) -> Floats:
        """(steps,) weights on a recording that stops in the middle of each step."""
        # A step that ends the recording properly pays for ending on that very frame, so an
        # interruption must pay for its frame too.
        return np.full(len(self.roles), _CUT_RATE / self.timing.recording_mean)

    @cached_property
    def nominal_graph(self) -> Graph:
        """The same steps, joined only as one cycle of the task joins them. Idle leads into it."""
        return wire(self.plan._replace(rates=DeviationRates(), ending=CycleEnding.ENDS)).graph

    def parse(self, scores: StepScores) -> Parse:
        """The engine's parse of a whole recording, which may start late and stop early."""
        return self._run(ColumnSource(self.columns, scores))

    def occupancy(self, parse: Parse) -> Floats:
        """(T, groups): the probability of each action, then of the other `_groups`."""
        return parse.arc_activity([np.flatnonzero(group) for group in self._groups])

    def decode(self, scores: StepScores, occupancy: Floats) -> Path:
        """The valid path that best combines its own probability and agreement with `occupancy`.

        The single most probable path has too few steps, because the probability of a step is
        shared among all its possible timings, while background has hardly any.
        """
        return self._run(FavouringSource(self.columns, scores, occupancy, self._rewards)).best

    def segments(self, path: Path) -> list[Segment]:
        """A path's steps as the user knows them: phases and pauses joined, and background too."""
        begins = (self.arc_part[path.arcs] == 0) & (self.arc_kind[path.arcs] != ArcKind.PAUSE)
        actions = self.arc_action[path.arcs]
        joinable = (actions == self.actions.index(BACKGROUND)) | (actions < 0)
        begins[1:] &= ~(joinable[1:] & (actions[1:] == actions[:-1]))
        begins[0] = True
        labels = (self.roles[step].label for step in path.arcs[begins])
        starts = path.starts[begins].tolist()
        return list(map(Segment, labels, starts, [*starts[1:], int(path.ends[-1])]))

    def _run(self, source: ColumnSource) -> Parse:
        return self.parser.parse(source, open_start=self.open_start, open_end=self.open_end)

    @cached_property
    def _groups(self) -> list[Bools]:
        """Each action's steps, each phase's of any action, pauses, and the unknown step."""
        actions = [self.arc_action == action for action in range(len(self.actions))]
        kinds = [self.arc_kind == kind for kind in (ArcKind.PAUSE, ArcKind.UNKNOWN)]
        phase, parts = self.arc_kind == ArcKind.PHASE, range(self.arc_parts.max())
        return [*actions, *(phase & (self.arc_part == part) for part in parts), *kinds]

    @cached_property
    def _rewards(self) -> Floats:
        """(groups, columns): what a frame earns for each group's probability.

        Agreeing about the phase is what tells a step done twice from one long step.
        """
        members = np.array(self._groups, dtype=float)
        share = _PHASE_SHARE if self.arc_parts.max() > 1 else 0.0
        by_action = members[: len(self.actions)]
        by_action[:, self.arc_kind == ArcKind.PAUSE] = 0
        by_phase = members[len(self.actions) : -2]
        by_phase *= share
        members[:, self.arc_kind != ArcKind.PHASE] *= 1 + share
        rewards = np.zeros((len(members), len(self.parser.actions)))
        rewards[:, self.parser.graph.arc_action] = members
        return rewards * _AGREEMENT / self.timing.usual / (1 + share)

    @property
    def _step_means(self) -> Floats:
        return np.array([self.durations[role.name].mean for role in self.roles])

    def _duration(self, role: ArcRole) -> Duration:
        timing = self.timing
        if role.kind is ArcKind.PHASE:
            return timing.lengths[role.action].duration(role.parts)
        if role.kind is ArcKind.IDLE:
            return Duration.geometric(timing.idle_mean)
        if role.kind is ArcKind.UNKNOWN:
            return StepLength(timing.usual, _UNKNOWN_SPREAD).duration()
        if role.kind is ArcKind.GAP and role.action in timing.gaps:
            return timing.gaps[role.action].duration()
        return Duration.geometric(max(2 * timing.usual, 2.0))

    def _columns(self, role: ArcRole) -> tuple[int, int, int]:
        """Where a role's frame, start and end scores are."""
        if role.kind in (ArcKind.PAUSE, ArcKind.UNKNOWN):
            column = PAUSE_COLUMN if role.kind is ArcKind.PAUSE else UNKNOWN_COLUMN
            return column, NO_COLUMN, NO_COLUMN
        action = self.actions.index(role.label)
        phase = (
            int((role.part + 0.5) * self.phases / role.parts) if role.kind is ArcKind.PHASE else 0
        )
        return (
            action * self.phases + phase,
            action if role.part == 0 else NO_COLUMN,
            action if role.part == role.parts - 1 else NO_COLUMN,
        )


_expansions: WeakKeyDictionary[Task, dict[tuple[bool, bool], ExpandedGraph]] = WeakKeyDictionary()


def expand(task: Task, *, live: bool = False, pauses: bool = True) -> ExpandedGraph:
    """The task as the engine runs it, made once. A live one awaits the next cycle, never ending."""
    made = _expansions.setdefault(task, {})
    if (live, pauses) not in made:
        # A pause comes between phases, so a step needs two even if its scores have one.
        wanted = max(task.phases, 2) if pauses else task.phases
        parts = {
            action: int(np.clip(length.median // _SHORTEST_PHASE, 1, wanted))
            for action, length in task.lengths.items()
        }
        timing, ending = task.timing, CycleEnding.RESTARTS if live else CycleEnding.MAY_RESTART
        plan = ExpansionPlan(
            task.graph, parts, timing.gap_rates, timing.idle_rate, task.rates, pauses, ending
        )
        made[live, pauses] = ExpandedGraph(plan, timing, task.actions, task.phases)
    return made[live, pauses]
