"""Everything that the default model knows from labels alone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.grammar import Grammar
from actparse.grammar.graph import Graph
from actparse.model.settings import DEFAULT_PARSING, ParseSettings
from actparse.model.task.order import DeviationRates
from actparse.model.task.timing import StepLength, TaskTiming


@dataclass(frozen=True, eq=False)
class Task:
    """The order and timing of a task's steps, and how people depart from them.

    `graph` is the grammar's, with learned weights. `phases` is the number of equal parts of a step
    that the detector scores apart. `examples` counts each action's segments in training, and
    `notes` says where those labels disagreed with a given grammar. Whole recordings are parsed in
    cells of `stride` frames.
    """

    actions: tuple[str, ...]
    grammar_text: str
    graph: Graph
    rates: DeviationRates
    timing: TaskTiming
    phases: int = 1
    examples: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    settings: ParseSettings = DEFAULT_PARSING
    stride: int = 1

    @property
    def in_cells(self) -> Task:
        """The same task, with one frame for each cell."""
        return self if self.stride == 1 else self._coarse

    @cached_property
    def _coarse(self) -> Task:
        return replace(self, timing=self.timing.in_cells(self.stride), stride=1)

    @cached_property
    def grammar(self) -> Grammar:
        """The grammar that was given or induced."""
        return Grammar.from_text(self.grammar_text)

    @property
    def lengths(self) -> Mapping[str, StepLength]:
        """Each action's median length in frames, and its spread."""
        return self.timing.lengths

    @cached_property
    def durations(self) -> dict[str, Duration]:
        """Each action's length, pauses aside."""
        return {action: length.duration() for action, length in self.lengths.items()}
