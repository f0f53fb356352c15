"""From steps and deviations to cycles with verdicts, for whole recordings and for streams."""

from __future__ import annotations

import math
import statistics
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, groupby
from typing import Any

from actparse.caching import cached_property
from actparse.data.cycle import Cycle
from actparse.data.durations import Duration
from actparse.data.records import Deviation
from actparse.data.segments import BACKGROUND, UNKNOWN, TimedSegment
from actparse.grammar import Grammar
from actparse.grammar.graph import Graph
from actparse.grammar.names import fresh_names
from actparse.grammar.tree import Action, Choice, Repeat
from actparse.model.cycles.dividing import Attempt, divide, rejoin
from actparse.model.cycles.pattern import CyclePattern
from actparse.model.cycles.verdicts import CycleEvidence
from actparse.model.settings import DEFAULT_PARSING, ParseSettings
from actparse.model.task.task import Task

# A step at the edge of what was seen that is shorter than this quantile of its lengths was cut.
_SHORTEST_WHOLE = 0.02
# Idle time of up to this many usual steps at a recording's edge may be a gap within a cycle.
_LONGEST_GAP_STEPS = 1.5


@dataclass(frozen=True, eq=False)
class CycleFinder:
    """What a model knows of its cycles. With no `grammar`, all steps are one cycle.

    `durations` are in the model's frames, and `graph` is the grammar's with learned weights.
    `reports_faults` says whether the method looks for deviations at all, and `ends_idle` whether
    recordings of whole cycles usually begin and end with background.
    """

    grammar: Grammar | None = None
    durations: Mapping[str, Duration] = field(default_factory=dict)
    graph: Graph | None = None
    reports_faults: bool = False
    ends_idle: bool = False
    settings: ParseSettings = DEFAULT_PARSING

    @classmethod
    def of_task(cls, task: Task) -> CycleFinder:
        """The finder of a default model."""
        ends_idle = task.timing.idle_rate > 0.5
        return cls(task.grammar, task.durations, task.graph, True, ends_idle, task.settings)

    def find(
        self,
        segments: Sequence[TimedSegment],
        deviations: Sequence[Deviation] = (),
        checks: Mapping[str, float] | None = None,
        *,
        stretch: float = 1.0,
        whole: bool = False,
    ) -> list[Cycle]:
        """The cycles, in order, of consecutive `segments` that include their background.

        `stretch` is the number of the segments' frames in one of the model's. `whole` says that
        no cycle is cut off at either end. A stream's finished steps can be given as they are:
        the cycle under way is then the last one, and incomplete.
        """
        steps = [step for step in segments if step.label not in (BACKGROUND, UNKNOWN)]
        if not steps:
            return []
        pattern = self._pattern or CyclePattern(_any_order(steps))
        lengths = {action: stretch * median for action, median in self._medians.items()}
        lengths = lengths or {step.label: step.end - step.start for step in steps}
        usual = statistics.median(lengths.values())
        blind = [segment for segment in segments if _is_blind(segment)]
        # So long an outage could hide the end of one cycle and the start of the next.
        least = max(pattern.missing_time((), lengths) / 2, 2 * usual) if self.grammar else math.inf
        outages = {segment for segment in blind if segment.end - segment.start >= least}
        skips = {found.start for found in deviations if found.kind == "skipped"}
        parts = list(self._parts(pattern, segments, outages, skips, usual))
        if whole:
            parts[0] = parts[0]._replace(open_start=None)
            parts[-1] = parts[-1]._replace(open_end=None)
        restart = self.settings.restart_cost
        divided = [divide(pattern, part, restart, usual) for part in parts]
        attempts = rejoin(pattern, divided, lengths)
        cut_starts, cut_ends = self._cut_steps(segments, outages, stretch, whole)
        cycles = [
            CycleEvidence(
                pattern,
                attempt,
                nearby,
                outages,
                first_cut=attempt.steps[0] in cut_starts,
                last_cut=attempt.steps[-1] in cut_ends,
            )
            for attempt, nearby in zip(attempts, _around(attempts, blind), strict=True)
        ]
        _share_out(deviations, cycles)
        return [cycle.judge(checks or {}, reports_faults=self.reports_faults) for cycle in cycles]

    @cached_property
    def usual_step(self) -> float:
        """The median of the actions' median lengths, in the model's frames."""
        return statistics.median(self._medians.values())

    def can_end(self, action: str) -> bool:
        """Whether a cycle that is done right can have this as its last step."""
        return self._pattern is not None and not self._pattern.align((action,), 0.0).edits

    def __getstate__(self) -> dict[str, Any]:
        """A model is sent to other processes, and the pattern's caches cannot be."""
        return {name: value for name, value in vars(self).items() if name != "_pattern"}

    @cached_property
    def _pattern(self) -> CyclePattern | None:
        return None if self.grammar is None else CyclePattern(self.grammar, self.graph)

    @cached_property
    def _medians(self) -> dict[str, float]:
        return {
            action: duration.quantile(0.5)
            for action, duration in self.durations.items()
            if action != BACKGROUND
        }

    @cached_property
    def _shortest(self) -> dict[str, float]:
        """Few examples give wide distributions, so half the median is the least."""
        return {
            action: max(self.durations[action].quantile(_SHORTEST_WHOLE), median / 2)
            for action, median in self._medians.items()
        }

    def _parts(
        self,
        pattern: CyclePattern,
        segments: Sequence[TimedSegment],
        outages: Collection[TimedSegment],
        skips: Collection[int],
        usual: float,
    ) -> Iterator[Attempt]:
        """The steps between one outage and the next. `skips` are where steps were missed."""

        def cut_cost(edge: TimedSegment) -> float | None:
            if edge.label != BACKGROUND or not edge.observed:
                return self.settings.plain_cut_cost
            is_idle = edge.end - edge.start > _LONGEST_GAP_STEPS * usual
            is_skip = edge.start in skips or edge.end in skips
            return None if is_idle and is_skip else self.settings.doubtful_cut_cost

        ignored = {UNKNOWN} if BACKGROUND in pattern.graph.actions else {UNKNOWN, BACKGROUND}
        for is_outage, group in groupby(segments, outages.__contains__):
            part = list(group)
            if not is_outage and (steps := [x for x in part if x.label not in ignored]):
                yield Attempt(steps, cut_cost(part[0]), cut_cost(part[-1]))

    def _cut_steps(
        self,
        segments: Sequence[TimedSegment],
        outages: Collection[TimedSegment],
        stretch: float,
        whole: bool,
    ) -> tuple[set[TimedSegment], set[TimedSegment]]:
        """The steps whose start may not have been seen, and those whose end."""

        def is_cut(step: TimedSegment, beyond: TimedSegment | None) -> bool:
            if (whole if beyond is None else beyond not in outages) or step.label == BACKGROUND:
                return False
            # A step's length is only inferred where it runs into missing frames.
            if self.ends_idle if beyond is None else beyond.label == BACKGROUND:
                return True
            return step.end - step.start < stretch * self._shortest.get(step.label, 0)

        sides = [None, *segments[:-1]], [*segments[1:], None]
        starts, ends = (set(compress(segments, map(is_cut, segments, side))) for side in sides)
        return starts, ends


def _any_order(steps: Sequence[TimedSegment]) -> Grammar:
    actions = dict.fromkeys(step.label for step in steps)
    [name] = fresh_names(["Task"], set(actions))
    return Grammar(
        {name: Repeat(Choice((*map(Action, actions),), (None,) * len(actions)), 1, None)}
    )


def _is_blind(segment: TimedSegment) -> bool:
    return segment.label == UNKNOWN or (segment.label == BACKGROUND and not segment.observed)


def _around(
    attempts: Sequence[Attempt], stretches: Sequence[TimedSegment]
) -> Iterator[Sequence[TimedSegment]]:
    """For each attempt, the `stretches` after the attempt before it and before the next."""
    starts = [stretch.start for stretch in stretches]
    firsts = [0, *(bisect_left(starts, attempt.steps[-1].end) for attempt in attempts[:-1])]
    lasts = [*(bisect_left(starts, attempt.steps[0].start) for attempt in attempts[1:]), None]
    return (stretches[first:last] for first, last in zip(firsts, lasts, strict=True))


def _share_out(deviations: Sequence[Deviation], cycles: Sequence[CycleEvidence]) -> None:
    """Give each deviation to its cycle. A skip between two belongs to the one lacking the step."""
    starts = [cycle.first.start for cycle in cycles]
    for found in deviations:
        index = bisect_right(starts, found.start) - 1
        is_inside = index >= 0 and found.start < cycles[index].last.end
        if found.kind != "skipped" or (is_inside and found.start > starts[index]):
            owners = [cycles[index]] if is_inside else []
        else:
            beside = [
                cycle
                for cycle in cycles[max(index - 1, 0) : index + 2]
                if cycle.last.end >= found.start or cycle is cycles[index]
            ][:2]
            owners = [cycle for cycle in beside if cycle.skips(found.label)]
            owners += [cycle for cycle in beside if cycle.skips()]
        if owners:
            owners[0].deviations.append(found)
