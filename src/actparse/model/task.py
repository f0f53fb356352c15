"""Everything that the default model learns from labels alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from actparse.caching import cached_property
from actparse.data.clock import Clock
from actparse.data.durations import Duration
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.data.step_scores import StepScores
from actparse.errors import DataError, DurationError, GrammarError
from actparse.grammar import Grammar
from actparse.grammar.graph import Graph
from actparse.model import task_stored
from actparse.model.deviations import Finding, find_deviations
from actparse.model.layout import Layout
from actparse.model.layout_plan import Ending, Plan, Rates
from actparse.model.parse import ModelParse
from actparse.model.task_order import PRIOR_RATES, learn_order
from actparse.model.task_timing import Length, Timetable

MAX_PHASES = 64
_SHORTEST_PHASE = 2


@dataclass(frozen=True, eq=False)
class Task:
    """The order and timing of a task's steps, and how people depart from them.

    `graph` is the grammar's, with learned weights. `examples` counts each action's segments in
    training, and `notes` says where those labels disagreed with a given grammar.
    """

    actions: tuple[str, ...]
    grammar_text: str
    graph: Graph
    rates: Rates
    timetable: Timetable
    phases: int = 1
    examples: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    _layouts: dict[tuple[bool, bool], Layout] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def learn(
        cls,
        labels: Sequence[Sequence[Segment]],
        actions: Sequence[str],
        grammar: Grammar | None = None,
        *,
        phases: int = 1,
        names: Sequence[str] = (),
    ) -> Task:
        """Learn from the segments that cover each recording. `names` are the recordings'.

        `actions` orders the scores: background, every label and every action of `grammar`. With no
        grammar, one is induced.
        """
        counts = Counter(segment.label for segments in labels for segment in segments)
        examples = {action: counts[action] for action in actions if action != BACKGROUND}
        if not any(examples.values()):
            raise DataError("There are no labelled steps to learn from, only background or `?`.")
        if grammar is not None:
            _check_names(grammar, actions)
        names = names or [f"recording {number}" for number in range(1, len(labels) + 1)]
        timetable = Timetable.learn(labels, actions)
        order = learn_order(labels, names, timetable, grammar)
        text, notes = str(order.grammar), tuple(order.notes)
        task = cls(
            tuple(actions), text, order.graph, order.rates, timetable, phases, examples, notes
        )
        vars(task)["grammar"] = order.grammar
        return task

    @classmethod
    def from_durations(cls, grammar: Grammar, lengths: Mapping[str, float]) -> Task:
        """A task for which nothing is labelled, from each action's rough length in frames."""
        steps = [action for action in grammar.actions if action != BACKGROUND]
        if absent := [action for action in steps if action not in lengths]:
            raise DurationError(
                f"No duration for {', '.join(map(repr, absent))}. Give a rough one."
            )
        for action in lengths:
            if action not in grammar.actions:
                raise DurationError(
                    f"{action!r} has a duration but is not in the grammar, "
                    f"whose actions are {', '.join(steps)}."
                )
        if not steps:
            raise GrammarError("The grammar has no actions besides background.")
        actions = (*steps, BACKGROUND)
        _check_names(grammar, actions)
        timetable = Timetable.guess({action: max(lengths[action], 1) for action in steps})
        for usual in timetable.lengths.values():
            usual.duration()  # One that is too long is refused now, not at the first parse.
        return cls(actions, str(grammar), grammar.graph, PRIOR_RATES, timetable)

    def with_phases(self, phases: int) -> Task:
        """The same task, for scores with another number of phases."""
        return replace(self, phases=phases)

    @cached_property
    def grammar(self) -> Grammar:
        """The grammar that was given or induced."""
        return Grammar.from_text(self.grammar_text)

    @property
    def lengths(self) -> Mapping[str, Length]:
        """Each action's usual length in frames, and its spread."""
        return self.timetable.lengths

    @cached_property
    def durations(self) -> dict[str, Duration]:
        """Each action's length, pauses aside."""
        return {action: length.duration() for action, length in self.lengths.items()}

    def layout(self, *, live: bool = False, pauses: bool = True) -> Layout:
        """The task as the engine runs it. A live one never ends, but awaits the next cycle."""
        if (live, pauses) not in self._layouts:
            # A pause comes between phases, so a step needs two even if its scores have one.
            wanted = max(self.phases, 2) if pauses else self.phases
            parts = {
                action: int(np.clip(length.median // _SHORTEST_PHASE, 1, wanted))
                for action, length in self.lengths.items()
            }
            timetable, ending = self.timetable, Ending.RESTARTS if live else Ending.MAY_RESTART
            plan = Plan(
                self.graph,
                parts,
                timetable.gap_rates,
                timetable.idle_rate,
                self.rates,
                pauses,
                ending,
            )
            self._layouts[live, pauses] = Layout(plan, timetable, self.actions, self.phases)
        return self._layouts[live, pauses]

    def parse(
        self, scores: StepScores, clock: Clock | None = None, length: int | None = None
    ) -> ModelParse:
        """Parse a recording's scores, and report on `length` frames of `clock`."""
        layout = self.layout(pauses=scores.pause is not None)
        return ModelParse(self, layout, scores, clock or Clock(), length or len(scores))

    def deviations(
        self,
        steps: Sequence[Segment],
        pauses: Sequence[Sequence[int]] = (),
        *,
        ongoing: bool = False,
    ) -> list[Finding]:
        """How `steps` depart from the task. `pauses` are the frames `[start, end)` spent still.

        The first and last steps may be cut off, so they are never short. While a recording is
        `ongoing`, the steps still to come are not missed.
        """
        return find_deviations(self.graph, self.timetable, steps, pauses, ongoing=ongoing)

    def to_stored(self) -> dict[str, Any]:
        """Everything learned, as JSON values and arrays."""
        return {
            "actions": list(self.actions),
            "grammar": self.grammar_text,
            "graph": task_stored.graph_to_stored(self.graph),
            "rates": self.rates._asdict(),
            "timetable": task_stored.timetable_to_stored(self.timetable),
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
        timetable = task_stored.timetable_from_stored(stored["timetable"])
        rates = Rates(*(task_stored.chance(stored["rates"][name]) for name in Rates._fields))
        text, phases = stored["grammar"], stored["phases"]
        require(sorted(actions) == sorted([*timetable.lengths, BACKGROUND]), "list of actions")
        require(set(graph.actions) <= set(actions) and UNKNOWN not in actions, "list of actions")
        require(set(graph.rules).isdisjoint(actions), "list of rules")
        require(rates.repeat + rates.jump < 1, "rate of deviations")
        require(isinstance(text, str), "grammar")
        require(isinstance(phases, int) and 1 <= phases <= MAX_PHASES, "number of phases")
        examples = dict(zip(timetable.lengths, map(int, stored["examples"]), strict=True))
        notes = task_stored.names(stored["notes"], "list of notes")
        return cls(actions, text, graph, rates, timetable, phases, examples, notes)

    def __getstate__(self) -> dict[str, Any]:
        # Workers rebuild layouts faster than they would receive them.
        return vars(self) | {"_layouts": {}}


def _check_names(grammar: Grammar, actions: Sequence[str]) -> None:
    if UNKNOWN in grammar.actions:
        raise GrammarError("`?` marks unknown time, so it cannot be an action of the grammar.")
    if both := [rule for rule in grammar.rules if rule in actions]:
        raise GrammarError(
            f"{both[0]!r} is both a label and a rule of the grammar. Rename the rule, or label "
            "the actions inside it."
        )
    if absent := [action for action in grammar.actions if action not in actions]:
        raise GrammarError(f"The grammar's {absent[0]!r} is not among the actions to be scored.")
