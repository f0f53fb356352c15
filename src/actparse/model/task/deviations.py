"""Naming the ways in which a list of steps departs from a task's order and timing."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from actparse.data.records import DeviationKind
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.grammar.alignment import Alignment, align
from actparse.model.task.task import Task
from actparse.model.task.timing import StepLength


class DeviationSpan(NamedTuple):
    """A deviation on frames `[start, end)`, still without its seconds and probability."""

    kind: DeviationKind
    label: str
    start: int
    end: int


def find_deviations(
    task: Task,
    segments: Sequence[Segment],
    pauses: Sequence[Sequence[int]] = (),
    *,
    ongoing: bool = False,
) -> list[DeviationSpan]:
    """The deviations, in order of time, of consecutive segments that include their background.

    `pauses` are the frames `[start, end)`, in order, on which a step stood still. The first and
    last segments may be cut off, so they are never short. While a recording is `ongoing`, the steps
    still to come are not missed.
    """
    if all(segment.label == BACKGROUND for segment in segments):
        return []
    steps, alignment = align_steps(task, segments, ongoing=ongoing)
    firsts = {steps[position].start for position in alignment.cycles if position < len(steps)}
    found = [*_of_order(steps, alignment), *_of_timing(task, segments, pauses, firsts)]
    return sorted(found, key=lambda deviation: (deviation.start, deviation.end))


def align_steps(
    task: Task, segments: Sequence[Segment], *, ongoing: bool = False
) -> tuple[list[Segment], Alignment]:
    """The steps among `segments`, and their alignment with any number of the grammar's cycles.

    Background counts as a step only in a grammar that names it.
    """
    named = BACKGROUND in task.graph.actions
    steps = [segment for segment in segments if named or segment.label != BACKGROUND]
    return steps, align(
        task.graph,
        [step.label for step in steps],
        open_start=_cost_of_cut(task, segments[0]),
        open_end=task.settings.plain_cut_cost if ongoing else _cost_of_cut(task, segments[-1]),
        restart=task.settings.restart_cost,
    )


def shares_with(
    deviations: Sequence[DeviationSpan],
    others: Iterable[Sequence[DeviationSpan]],
    slack: float,
    *,
    either_swapped: bool,
) -> list[float]:
    """For each deviation, the share of the `others` that have one like it within `slack` frames.

    With `either_swapped`, it is the same swap whichever of its steps is named.
    """

    def name(deviation: DeviationSpan) -> tuple[str, str]:
        return (
            deviation.kind,
            "" if either_swapped and deviation.kind == "swapped" else deviation.label,
        )

    votes, voters = [0] * len(deviations), 0
    for other in others:
        voters += 1
        spans: dict[tuple[str, str], list[DeviationSpan]] = defaultdict(list)
        for deviation in other:
            spans[name(deviation)].append(deviation)
        for index, wanted in enumerate(deviations):
            alike, start, end = spans[name(wanted)], wanted.start, wanted.end
            nearest = bisect_left(alike, start - slack, key=lambda deviation: deviation.end)
            votes[index] += nearest < len(alike) and alike[nearest].start <= end + slack
    return [count / voters for count in votes]


def _cost_of_cut(task: Task, edge: Segment) -> float | None:
    """The cost of the task going on beyond a recording's first or last segment, if it can."""
    if edge.label != BACKGROUND:
        return task.settings.plain_cut_cost
    if any(edge.end - edge.start <= _limits(task, gap)[1] for gap in task.timing.gaps.values()):
        return task.settings.doubtful_cut_cost
    return None


def _of_order(steps: Sequence[Segment], alignment: Alignment) -> Iterator[DeviationSpan]:
    for kind, label, position, _ in alignment.edits:
        if label == BACKGROUND:
            continue
        if kind == "skipped":
            due = steps[position - 1].end if position else steps[0].start
            yield DeviationSpan(kind, label, due, due)
        else:
            yield DeviationSpan("unknown" if kind == "extra" else kind, *steps[position])


def _of_timing(
    task: Task, segments: Sequence[Segment], pauses: Sequence[Sequence[int]], cycle_starts: set[int]
) -> Iterator[DeviationSpan]:
    waiting = list(reversed(pauses))
    shortest_pause = task.settings.shortest_pause_steps * task.timing.usual
    for position, (label, start, end) in enumerate(segments):
        length = end - start
        while waiting and waiting[-1][0] < end:
            stop, resume = waiting.pop()
            length -= resume - stop
            if resume - stop >= shortest_pause:
                yield DeviationSpan("pause", label, stop, resume)
        whole = 0 < position < len(segments) - 1
        if label == BACKGROUND:
            within = whole and end not in cycle_starts
            if within and length > _longest_gap(task, segments[position + 1].label):
                yield DeviationSpan("pause", label, start, end)
        elif label != UNKNOWN:
            shortest, longest = _limits(task, task.lengths[label])
            if length > longest:
                yield DeviationSpan("long", label, start, end)
            elif whole and length < shortest:
                yield DeviationSpan("short", label, start, end)


def _longest_gap(task: Task, action: str) -> float:
    gap = task.timing.gaps.get(action)
    return max(task.timing.usual, _limits(task, gap)[1] if gap else 0.0)


def _limits(task: Task, length: StepLength) -> tuple[float, float]:
    """The shortest and longest lengths that are not unusual."""
    settings = task.settings
    factor = max(math.exp(settings.unusual_spreads * length.spread), settings.unusual_factor)
    return length.median / factor, length.median * factor
