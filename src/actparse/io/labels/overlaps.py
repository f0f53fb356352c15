"""Labels that claim the same time: finding them, and letting one win."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from itertools import pairwise

from actparse.io.labels.intervals import Interval, IntervalSet, shown


def find_overlaps(labels: IntervalSet, spans: Sequence[Interval], tolerance: float) -> list[str]:
    """A message for each of `spans`, the intervals on any scale, that starts inside another."""
    found, reaching = [], 0
    for index, span in enumerate(spans[1:], start=1):
        if min(spans[reaching].end, span.end) - span.start > tolerance:
            before, this = labels.intervals[reaching], labels.intervals[index]
            found.append(
                f"{labels.locate(this)} overlaps {shown(before)}. Correct it, or say which "
                "wins with --overlap later, earlier or shorter."
            )
        if span.end > spans[reaching].end:
            reaching = index
    return found


def resolve_overlaps(spans: Sequence[Interval], rule: str) -> list[Interval]:
    """Ordered `spans` cut so that none overlap: the later, earlier or shorter one wins."""
    if all(before.end <= after.start for before, after in pairwise(spans)):
        return list(spans)
    rank: Callable[[int], tuple[float, int]] = {
        "later": lambda index: (0.0, -index),
        "earlier": lambda index: (0.0, index),
        "shorter": lambda index: (spans[index].end - spans[index].start, -index),
    }[rule]
    running: list[tuple[tuple[float, int], int]] = []
    pieces: list[Interval] = []
    waiting, previous = 0, None
    for start, end in pairwise(sorted({time for span in spans for time in span[1:3]})):
        while waiting < len(spans) and spans[waiting].start <= start:
            heapq.heappush(running, (rank(waiting), waiting))
            waiting += 1
        while running and spans[running[0][1]].end <= start:
            heapq.heappop(running)
        winner = running[0][1] if running else None
        if winner is not None:
            begun = pieces.pop().start if winner == previous else start
            pieces.append(spans[winner]._replace(start=begun, end=end))
        previous = winner
    return pieces
