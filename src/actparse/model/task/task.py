"""Everything that the default model learns from labels alone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from actparse.caching import cached_property
from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.grammar import Grammar
from actparse.grammar.graph import Graph
from actparse.model.task import stored as task_stored
from actparse.model.task.deviations import DeviationSpan, find_deviations
from actparse.model.task.order import DeviationRates
from actparse.model.task.timing import StepLength, TaskTiming

MAX_PHASES = 64


@dataclass(frozen=True, eq=False)
class Task:
    """The order and timing of a task's steps, and how people depart from them.

    `graph` is the grammar's, with learned weights. `examples` counts each action's segments in
    training, and `notes` says where those labels disagreed with a given grammar.
    """

    actions: tuple[str, ...]
    grammar_text: str
    graph: Graph
    rates: DeviationRates
    timing: TaskTiming
    phases: int = 1
    examples: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def with_phases(self, phases: int) -> Task:
        """The same task, for scores with another number of phases."""
        return replace(self, phases=phases)

    @cached_property
    def grammar(self) -> Grammar:
        """The grammar that was given or induced."""
        return Grammar.from_text(self.grammar_text)

    @property
    def lengths(self) -> Mapping[str, StepLength]:
        """Each action's usual length in frames, and its spread."""
        return self.timing.lengths

    @cached_property
    def durations(self) -> dict[str, Duration]:
        """Each action's length, pauses aside."""
        return {action: length.duration() for action, length in self.lengths.items()}

    def deviations(
        self,
        steps: Sequence[Segment],
        pauses: Sequence[Sequence[int]] = (),
        *,
        ongoing: bool = False,
    ) -> list[DeviationSpan]:
        """How `steps` depart from the task. `pauses` are the frames `[start, end)` spent still.

        The first and last steps may be cut off, so they are never short. While a recording is
        `ongoing`, the steps still to come are not missed.
        """
        return find_deviations(self.graph, self.timing, steps, pauses, ongoing=ongoing)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned, as JSON values and arrays."""
        return {
            "actions": list(self.actions),
            "grammar": self.grammar_text,
            "graph": task_stored.graph_to_stored(self.graph),
            "rates": self.rates._asdict(),
            "timetable": task_stored.timetable_to_stored(self.timing),
            "phases": self.phases,
            "examples": [self.examples.get(action, 0) for action in self.lengths],
            "notes": list(self.notes),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Task:
        """The inverse of `to_stored`."""
        require = task_stored.require
        actions = task_stored.names(stored["actions"], "list of actions")
        graph = task_stored.graph_from_stored(stored["graph"])
        timing = task_stored.timetable_from_stored(stored["timetable"])
        rates = DeviationRates(
            *(task_stored.chance(stored["rates"][name]) for name in DeviationRates._fields)
        )
        text, phases = stored["grammar"], stored["phases"]
        require(sorted(actions) == sorted([*timing.lengths, BACKGROUND]), "list of actions")
        require(set(graph.actions) <= set(actions) and UNKNOWN not in actions, "list of actions")
        require(set(graph.rules).isdisjoint(actions), "list of rules")
        require(rates.repeat + rates.jump < 1, "rate of deviations")
        require(isinstance(text, str), "grammar")
        require(isinstance(phases, int) and 1 <= phases <= MAX_PHASES, "number of phases")
        examples = dict(zip(timing.lengths, map(int, stored["examples"]), strict=True))
        notes = task_stored.names(stored["notes"], "list of notes")
        return cls(actions, text, graph, rates, timing, phases, examples, notes)
