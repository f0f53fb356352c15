"""From the engine's posterior to the steps that are reported, in the model's frames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from actparse.arrays import Bools, Floats, Ints
from actparse.caching import cached_property
from actparse.data.records import Deviation
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment, to_segments
from actparse.data.step_scores import StepScores
from actparse.grammar import Grammar
from actparse.grammar.tree import Action, Call, Choice
from actparse.inference.arc_labels import ArcLabels
from actparse.inference.parse import Parse
from actparse.inference.paths import Path
from actparse.model.cells import Cells, pooled, refined_edges
from actparse.model.expansion.columns import ColumnSource, RewardedSource
from actparse.model.expansion.graph import expand
from actparse.model.expansion.roles import ArcKind
from actparse.model.segmentation import Decoding
from actparse.model.task.deviations import DeviationSpan, find_deviations, shares_with
from actparse.model.task.task import Task


class PosteriorDecoding(Decoding, Protocol):
    """A `Decoding` with the engine's posterior behind it, which can answer further queries."""

    posterior: Parse
    labels: ArcLabels
    # The label of a frame on which no action is going on.
    rest: str

    @property
    def grammar(self) -> Grammar:
        """The user's grammar."""

    @property
    def lineages(self) -> Sequence[Sequence[str]]:
        """For each arc of the posterior's graph, the rules around it and then its action."""

    @property
    def levels(self) -> Sequence[Sequence[Segment]]:
        """The occurrences of rules over `spans`, outermost first."""


class FrameDecoding:
    """Each frame gets its most probable action, as in SIN. That need not be a valid parse."""

    rest = BACKGROUND
    deviations = levels = ()

    def __init__(self, posterior: Parse, grammar: Grammar) -> None:
        self.posterior, self.grammar = posterior, grammar
        self.actions, self.length = posterior.actions, posterior.length
        self.labels = ArcLabels.plain(posterior.graph)

    @property
    def spans(self) -> list[Segment]:
        """The runs of one label."""
        return to_segments(self.posterior.labels())

    @property
    def probabilities(self) -> Floats:
        """(frames, actions)."""
        return self.posterior.frame_probabilities

    @property
    def lineages(self) -> list[tuple[str, ...]]:
        """For each arc, the rules around it and then its action."""
        graph = self.posterior.graph
        arcs = zip(graph.arc_rules, graph.arc_action, strict=True)
        return [(*rules, graph.actions[action]) for rules, action in arcs]


class PathDecoding:
    """The default: the valid path that best combines its probability and agreement with the rest.

    Agreement is measured against the posterior's occupancy: its probability, on each frame, of each
    action, of each phase, of a pause and of an unknown step. Its frames are the `cells`.
    """

    rest = UNKNOWN

    def __init__(self, task: Task, scores: StepScores, cells: Cells | None = None) -> None:
        self.cells = cells = cells or Cells.of(len(scores), task.stride, len(scores))
        self._frame_scores = scores.on_time()
        self._task, self._scores = task.in_cells, pooled(self._frame_scores, cells.edges)
        self._expanded = expanded = expand(self._task, pauses=scores.pause is not None)
        self.actions, self.length, self.labels = task.actions, len(self._scores), expanded.labels
        self.posterior = expanded.parse(ColumnSource(expanded.columns, self._scores), cells.known)

    @cached_property
    def boundaries(self) -> Ints:
        """The recording's frame at each edge of a cell, with those between steps refined."""
        cells = self.cells
        if np.diff(cells.edges).max() == 1:
            return cells.own
        path, steps = self._path, np.array([0, *(step.end for step in self._steps)])
        after = path.starts.searchsorted(steps[1:-1])
        roles = self.posterior.graph.arc_action[path.arcs[np.column_stack([after - 1, after])]]
        columns = self._expanded.columns
        return cells.own_after(refined_edges(columns, self._frame_scores, cells, steps, roles))

    @property
    def grammar(self) -> Grammar:
        """The task's grammar."""
        return self._task.grammar

    @property
    def spans(self) -> list[Segment]:
        """The path's steps. A step includes its pauses."""
        return self._steps

    @property
    def probabilities(self) -> Floats:
        """(frames, actions)."""
        return self._occupancy[:, : len(self.actions)]

    @property
    def deviations(self) -> list[Deviation]:
        """The path's deviations, each with the share of posterior draws that show it too."""
        settings = self._task.settings
        found = self._deviations_of(self._path)
        if not found:
            return []
        drawn = map(self._deviations_of, self._draws)
        shares = shares_with(
            found, [found, *drawn], self._task.timing.usual, either_swapped=settings.checks_support
        )
        return [
            Deviation(*span, span.start, span.end, share)
            for span, share in zip(found, shares, strict=True)
            if share >= settings.least_deviation_share
        ]

    @property
    def lineages(self) -> Sequence[Sequence[str]]:
        """In an expanded graph, each step is itself a rule around its phases."""
        return self.posterior.graph.arc_rules

    @property
    def levels(self) -> list[list[Segment]]:
        """The occurrences of the grammar's rules on the path, outermost first."""
        path, rules = self._path, set(self.labels.rules)
        levels: list[list[Segment]] = []
        for rule in path.rules:
            if rule.label in rules and rule.end > rule.start:
                around = self.lineages[path.arcs[path.starts.searchsorted(rule.start)]]
                depth = around.index(rule.label) if rule.label in around else len(levels)
                levels.extend([] for _ in range(depth + 1 - len(levels)))
                levels[depth].append(rule)
        return levels

    @cached_property
    def _steps(self) -> list[Segment]:
        return self._path.segments(self.labels)

    @cached_property
    def _path(self) -> Path:
        columns, rewards = self._expanded.columns, self._rewards()
        source = RewardedSource(columns, self._scores, self._occupancy, rewards)
        if (problem := self.posterior.problem).streamed and problem.kept:
            # The best path's table then takes the place of the posterior's.
            _ = self._draws
            self.posterior.release()
        return self._expanded.parse(source, self.cells.known).best

    @cached_property
    def _draws(self) -> list[Path]:
        return self.posterior.sample_paths(self._task.settings.deviation_draws, 0, rules=False)

    @cached_property
    def _occupancy(self) -> Floats:
        """(frames, groups)."""
        return self.posterior.arc_activity([np.flatnonzero(group) for group in self._groups])

    @cached_property
    def _groups(self) -> Bools:
        """(groups, arcs): each action, each phase of any action, pauses, and the unknown step."""
        expanded, kind = self._expanded, self._expanded.arc_kind
        actions = np.arange(len(self.actions))[:, None] == expanded.arc_action
        phases = np.arange(expanded.arc_phases.max())[:, None] == expanded.arc_phase
        others = kind == ArcKind.PAUSE, kind == ArcKind.UNKNOWN
        return np.vstack([actions, phases & (kind == ArcKind.PHASE), *others])

    def _rewards(self) -> Floats:
        """(groups, the engine's actions): what a frame earns for each group's probability."""
        expanded, settings = self._expanded, self._task.settings
        members = self._groups.astype(float)
        share = settings.phase_agreement if expanded.arc_phases.max() > 1 else 0.0
        members[: len(self.actions), expanded.arc_kind == ArcKind.PAUSE] = 0
        members[len(self.actions) : -2] *= share
        # An arc with no phase to agree about earns that share too.
        members[:, expanded.arc_kind != ArcKind.PHASE] *= 1 + share
        rewards = np.zeros((len(members), len(expanded.parser.actions)))
        rewards[:, expanded.parser.graph.arc_action] = members
        return rewards * settings.agreement / self._task.timing.usual / (1 + share)

    def _deviations_of(self, path: Path) -> list[DeviationSpan]:
        paused = self._expanded.arc_kind[path.arcs] == ArcKind.PAUSE
        pauses = np.column_stack([path.starts, path.ends])[paused].tolist()
        return find_deviations(self._task, path.segments(self.labels), pauses)


def top_alternatives(grammar: Grammar) -> tuple[str, ...]:
    """The actions and rules among which the top rule chooses."""
    top = next(iter(grammar.tree.values()))
    options = top.options if isinstance(top, Choice) else (top,)
    names = (option.name for option in options if isinstance(option, Action | Call))
    return tuple(name for name in dict.fromkeys(names) if name in grammar.graph.members)
