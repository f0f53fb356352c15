"""Naming the ways in which a list of steps departs from a task."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from actparse.data.records import DeviationKind
from actparse.data.segments import BACKGROUND, UNKNOWN, Segment
from actparse.grammar.alignment import Alignment, align
from actparse.grammar.graph import Graph
from actparse.model.task.timing import StepLength, TaskTiming

# Costs in an alignment, where leaving out one step costs 1.
_PLAIN_COST, _DOUBTFUL_COST = 0.25, 1.5
# A length is unusual when it is both this many spreads and this factor away from the usual one.
_UNUSUAL_SPREADS, _UNUSUAL_FACTOR = 4.5, 2.5


class DeviationSpan(NamedTuple):
    """A deviation on frames `[start, end)`, still without its seconds and probability."""

    kind: DeviationKind
    label: str
    start: int
    end: int


def find_deviations(
    graph: Graph,
    timing: TaskTiming,
    segments: Sequence[Segment],
    pauses: Sequence[Sequence[int]] = (),
    *,
    ongoing: bool = False,
) -> list[DeviationSpan]:
    """The deviations, in order of time, of consecutive segments that include their background.

    `pauses` are the frames `[start, end)`, in order, on which a step stood still. While a recording
    is `ongoing`, the steps still to come are not missed.
    """
    if all(segment.label == BACKGROUND for segment in segments):
        return []
    steps, alignment = explain(graph, timing, segments, ongoing=ongoing)
    firsts = {steps[position].start for position in alignment.cycles if position < len(steps)}
    found = [*_of_order(steps, alignment), *_of_timing(timing, segments, pauses, firsts)]
    return sorted(found, key=lambda finding: (finding.start, finding.end))


def explain(
    graph: Graph, timing: TaskTiming, segments: Sequence[Segment], *, ongoing: bool = False
) -> tuple[list[Segment], Alignment]:
    """The segments that `graph` has a say about, and how they fit it over any number of cycles."""
    mentioned = BACKGROUND in graph.actions
    steps = [segment for segment in segments if mentioned or segment.label != BACKGROUND]
    return steps, align(
        graph,
        [step.label for step in steps],
        open_start=_cost_of_cut(timing, segments[0]),
        open_end=_PLAIN_COST if ongoing else _cost_of_cut(timing, segments[-1]),
        restart=_PLAIN_COST,
    )


def shares_with(
    findings: Sequence[DeviationSpan], others: Iterable[Sequence[DeviationSpan]], slack: float
) -> list[float]:
    """For each finding, the share of the `others` that have one like it within `slack` frames."""
    votes, voters = [0] * len(findings), 0
    for other in others:
        voters += 1
        spans: dict[tuple[str, str], list[DeviationSpan]] = defaultdict(list)
        for finding in other:
            spans[finding.kind, finding.label].append(finding)
        for index, (kind, label, start, end) in enumerate(findings):
            alike = spans[kind, label]
            nearest = bisect_left(alike, start - slack, key=lambda finding: finding.end)
            votes[index] += nearest < len(alike) and alike[nearest].start <= end + slack
    return [count / voters for count in votes]


def _cost_of_cut(timing: TaskTiming, edge: Segment) -> float | None:
    """How readily the task is taken to go on beyond a recording's first or last segment."""
    if edge.label != BACKGROUND:
        return _PLAIN_COST
    gaps = timing.gaps.values()
    if any(edge.end - edge.start <= _limits(gap)[1] for gap in gaps):
        return _DOUBTFUL_COST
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
    timing: TaskTiming,
    segments: Sequence[Segment],
    pauses: Sequence[Sequence[int]],
    cycle_starts: set[int],
) -> Iterator[DeviationSpan]:
    waiting = list(reversed(pauses))
    for position, (label, start, end) in enumerate(segments):
        length = end - start
        while waiting and waiting[-1][0] < end:
            stop, resume = waiting.pop()
            length -= resume - stop
            if resume - stop >= timing.usual / 2:
                yield DeviationSpan("pause", label, stop, resume)
        whole = 0 < position < len(segments) - 1
        if label == BACKGROUND:
            within = whole and end not in cycle_starts
            if within and length > _longest_gap(timing, segments[position + 1].label):
                yield DeviationSpan("pause", label, start, end)
        elif label != UNKNOWN:
            shortest, longest = _limits(timing.lengths[label])
            if length > longest:
                yield DeviationSpan("long", label, start, end)
            elif whole and length < shortest:
                yield DeviationSpan("short", label, start, end)


def _longest_gap(timing: TaskTiming, action: str) -> float:
    gap = timing.gaps.get(action)
    return max(timing.usual, _limits(gap)[1] if gap else 0.0)


def _limits(length: StepLength) -> tuple[float, float]:
    factor = max(math.exp(_UNUSUAL_SPREADS * length.spread), _UNUSUAL_FACTOR)
    return length.median / factor, length.median * factor
