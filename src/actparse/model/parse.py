"""What the default model says about one whole recording."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from actparse.arrays import Floats
from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.records import Deviation
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.data.step_scores import StepScores
from actparse.errors import UsageError
from actparse.inference.levels import arcs_at_depth, likeliest
from actparse.inference.paths import Path
from actparse.model.expansion.graph import ExpandedGraph, expand
from actparse.model.expansion.plan import ArcKind
from actparse.model.segmentation import Rescaled
from actparse.model.task.deviations import DeviationSpan, shares_with
from actparse.model.task.task import Task

_SAMPLES = 50
_LEAST_SHARE = 1 / 3


class ModelParse(Rescaled):
    """The steps of a recording of T frames, and the posterior around them.

    A `name` is an action, a rule of the grammar, or `?` for steps that the model has never seen.
    Frames are the recording's own, whatever the model's rate. Results are computed on first use.
    """

    def __init__(
        self, task: Task, layout: ExpandedGraph, scores: StepScores, clock: Clock, length: int
    ) -> None:
        super().__init__(task.actions, clock, length, len(scores))
        self.task = task
        self.rules = task.graph.rules
        self._layout = layout
        self._scores = scores
        self._parse = layout.parse(scores)

    @cached_property
    def spans(self) -> list[Segment]:
        """The valid parse that agrees best with the posterior. A step includes its pauses."""
        return self._own_spans(self._layout.segments(self._path))

    @cached_property
    def frame_probabilities(self) -> Floats:
        """(T, actions). What a row lacks of 1 is the chance of an unknown step."""
        return self._own_frames(self._occupancy[:, : len(self.actions)])

    @cached_property
    def deviations(self) -> list[Deviation]:
        """Where `spans` departs from the task, if a third or more of the posterior agrees."""
        found = self._findings(self._path)
        if not found:
            return []
        drawn = map(self._findings, self._parse.sample_paths(_SAMPLES, 0))
        shares = shares_with(found, [found, *drawn], slack=self.task.timing.usual)
        deviations = []
        for (kind, label, *frames), share in zip(found, shares, strict=True):
            if share < _LEAST_SHARE:
                continue
            start, end = self._boundaries[frames].tolist()
            seconds = self.clock.seconds(start), self.clock.seconds(end)
            deviations.append(Deviation(kind, label, start, end, *seconds, share))
        return deviations

    @cached_property
    def levels(self) -> list[list[Segment]]:
        """The occurrences of the grammar's rules over `spans`, outermost first."""
        path, rules = self._path, set(self.rules)
        levels: list[list[Segment]] = []
        for rule in path.rules:
            if rule.label in rules and rule.end > rule.start:
                around = self._parse.graph.arc_rules[
                    path.arcs[path.starts.searchsorted(rule.start)]
                ]
                depth = around.index(rule.label) if rule.label in around else len(levels)
                levels.extend([] for _ in range(depth + 1 - len(levels)))
                levels[depth].append(rule)
        return [self._own_spans(level) for level in levels]

    @property
    def log_evidence(self) -> float:
        """The log of the total weight of all parses."""
        return self._parse.log_evidence

    def activity(self, names: Sequence[str]) -> Floats:
        """(T, len(names)): the probability that each action or rule is going on."""
        return self._own_frames(self._parse.activity([self._known(name) for name in names]))

    def active(self, name: str) -> Floats:
        """(T,): the probability that `name` is going on."""
        return self.activity([name])[:, 0]

    def start(self, name: str) -> Floats:
        """(T + 1,): the probability of a start at each boundary. Sums to the expected count."""
        return self._own_boundaries(self._parse.start(self._known(name)))

    def end(self, name: str) -> Floats:
        """(T + 1,): the probability of an end at each boundary. Sums to the expected count."""
        return self._own_boundaries(self._parse.end(self._known(name)))

    def expected_count(self, name: str) -> float:
        """The mean number of occurrences."""
        return self._parse.expected_count(self._known(name))

    def happens(self, name: str) -> float:
        """The probability of at least one occurrence."""
        return self._parse.happens(self._known(name))

    def joint(self, name: str) -> Floats:
        """(T + 1, T + 1): the probability of an occurrence on `[start, end)`."""
        by_start = self._own_boundaries(self._parse.joint(self._known(name)))
        return self._own_boundaries(by_start.T).T

    def sample(self, n: int, rng: np.random.Generator | int | None = None) -> list[list[Segment]]:
        """`n` parses drawn from the posterior."""
        paths = self._parse.sample_paths(n, rng)
        return [self._own_spans(self._layout.segments(path)) for path in paths]

    def labels(self, level: int | Sequence[str] | None = None) -> list[str]:
        """The most probable label of each frame, which need not form a valid parse.

        `level` is a depth in the hierarchy (0 is the task itself), or the actions and rules to
        choose among. The default is actions.
        """
        if level is None:
            return likeliest(self.actions, self.frame_probabilities, UNKNOWN)
        if not isinstance(level, int):
            return likeliest(level, self.activity(level), BACKGROUND)
        groups = arcs_at_depth(self._parse.graph.arc_rules, level)
        chances = self._parse.arc_activity(list(groups.values()))
        return likeliest(groups, self._own_frames(chances), BACKGROUND)

    @cached_property
    def _occupancy(self) -> Floats:
        return self._layout.occupancy(self._parse)

    @cached_property
    def _path(self) -> Path:
        return self._layout.decode(self._scores, self._occupancy)

    def _findings(self, path: Path) -> list[DeviationSpan]:
        paused = self._layout.arc_kind[path.arcs] == ArcKind.PAUSE
        pauses = np.column_stack([path.starts, path.ends])[paused].tolist()
        return self.task.deviations(self._layout.segments(path), pauses)

    def _known(self, name: str) -> str:
        if name not in (*self.actions, *self.rules, UNKNOWN):
            raise UsageError(
                f"{name!r} is not an action or a rule of this model. "
                f"It has {', '.join((*self.actions, *self.rules))}."
            )
        return name


def parse_scores(
    task: Task, scores: StepScores, clock: Clock | None = None, length: int | None = None
) -> ModelParse:
    """Parse a recording's scores, and report on `length` frames of `clock`."""
    expanded = expand(task, pauses=scores.pause is not None)
    return ModelParse(task, expanded, scores, clock or Clock(), length or len(scores))
