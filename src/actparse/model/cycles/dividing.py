"""Dividing a list of steps into the attempts at one cycle each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from actparse.data.segments import BACKGROUND, TimedSegment
from actparse.grammar.alignment import Alignment, align
from actparse.model.cycles.pattern import CyclePattern

# No cycle is done in less than this share of the shortest usual one.
_FASTEST_CYCLE = 0.75


class Attempt(NamedTuple):
    """The steps of one cycle. An open end has a cost, in edits, and a closed one None."""

    steps: Sequence[TimedSegment]
    open_start: float | None = None
    open_end: float | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """The steps' actions."""
        return tuple(step.label for step in self.steps)


def divide(
    pattern: CyclePattern, whole: Attempt, restart_cost: float, usual_step: float
) -> list[Attempt]:
    """The cycles among the steps of `whole`, which explain them with the fewest edits.

    Steps that are done again stay in their cycle, unless a new cycle takes fewer edits.
    """
    steps, labels = whole.steps, whole.labels
    found = align(
        pattern.graph,
        labels,
        open_start=whole.open_start,
        open_end=whole.open_end,
        restart=restart_cost,
    )
    cuts = {*_cuts_between(found, steps, usual_step), *_restarts(pattern, labels)}
    matched = (found.arcs >= 0).nonzero()[0].tolist() or [0, len(steps) - 1]
    # Steps after the last whole cycle may be the beginning of one more, and likewise at the start.
    first, last = matched[0], matched[-1] + 1
    open_start, open_end = whole.open_start, whole.open_end
    if first and not found.started_late and _is_part(pattern, labels[:first], open_start=0):
        open_start = 0.0
        cuts.add(first)
    if labels[last:] and not found.stopped_early and _is_part(pattern, labels[last:], open_end=0):
        open_end = 0.0
        cuts.add(last)
    attempts = [
        Attempt(steps[a:b], open_start if a == 0 else None, open_end if b == len(steps) else None)
        for a, b in pairwise(sorted({0, *cuts, len(steps)}))
    ]
    return [each for each in attempts if set(each.labels) != {BACKGROUND}]


def rejoin(
    pattern: CyclePattern, parts: Iterable[Sequence[Attempt]], lengths: Mapping[str, float]
) -> list[Attempt]:
    """The attempts of parts that outages separate, with each cycle that spans one as one.

    It does if the work goes on just where it stopped, or further on and too soon for another cycle.
    """
    attempts: list[Attempt] = []
    for first, *others in filter(None, parts):
        if attempts:
            before = attempts[-1]
            both = Attempt([*before.steps, *first.steps], before.open_start, first.open_end)
            apart, joined = (_left_out(pattern, *x) for x in ([before, first], [both]))
            hidden = sum(lengths.get(label, 0) for label in joined or ())
            spare = first.steps[0].start - before.steps[-1].end - hidden
            is_soon = spare < _FASTEST_CYCLE * pattern.missing_time((), lengths)
            if joined is not None and (is_soon or joined == apart):
                attempts.pop()
                first = both
        attempts += [first, *others]
    return attempts


def _left_out(pattern: CyclePattern, *attempts: Attempt) -> list[str] | None:
    """The steps that the attempts skip, or None if any is out of turn."""
    edits = [edit for x in attempts for edit in pattern.align(x.labels, *x[1:]).edits]
    return [x.label for x in edits] if all(x.kind == "skipped" for x in edits) else None


def _is_part(pattern: CyclePattern, labels: tuple[str, ...], **open_ends: float) -> bool:
    return not pattern.align(labels, **open_ends).edits


def _restarts(pattern: CyclePattern, labels: Sequence[str]) -> Iterator[int]:
    return (at for at, pair in enumerate(pairwise(labels), 1) if pair in pattern.restarts)


def _cuts_between(
    found: Alignment, steps: Sequence[TimedSegment], usual_step: float
) -> Iterator[int]:
    """Where each further cycle begins.

    Steps out of turn between two cycles cost an alignment the same in either. They go to the one
    whose nearer end they belong to, or to their side of a long idle time.
    """
    matched = [
        [at for at in range(a, b) if found.arcs[at] >= 0]
        for a, b in pairwise([*found.cycles, len(steps)])
    ]
    for before, after in pairwise(filter(None, matched)):
        first, last = before[-1] + 1, after[0]
        if first == last:
            yield first
            continue
        progress = {
            found.labels[at]: (rank + 0.5) / len(cycle)
            for cycle in (before, after)
            for rank, at in enumerate(cycle)
        }
        leanings = (2 * progress.get(label, 0.5) - 1 for label in found.labels[first:last])
        scores = [
            leaning + min((steps[at].start - steps[at - 1].end) / usual_step, 1)
            for at, leaning in enumerate(accumulate(leanings, initial=0.0), first)
        ]
        yield first + scores.index(max(scores))
