"""Where a parse is unsure. It all comes from frame probabilities, so it serves every method."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from actparse.arrays import Floats
from actparse.data.runs import true_runs
from actparse.data.segments import Segment

if TYPE_CHECKING:
    from actparse.model.segmentation import Segmentation

_SURE = 0.9
_MOST_STRETCHES = 50


class UncertainSpan(NamedTuple):
    """Frames on which `label` is in doubt, and the action that it may be instead."""

    label: str
    start: int
    end: int
    confidence: float
    alternative: str | None


def start_ranges(parse: Segmentation) -> list[tuple[int, int]]:
    """For each step, the frames between which it takes over from the one before, 10% to 90%."""
    ranges = [(parse.spans[0].start,) * 2]
    for before, after in pairwise(parse.spans):
        if before.label == after.label:
            ranges.append((after.start, after.start))
            continue
        first, last = (before.start + before.end) // 2, (after.start + after.end + 1) // 2
        old, new = (parse.chances(span.label, first, last) for span in (before, after))
        boundary = after.start - first
        early = np.count_nonzero(new[:boundary] > old[:boundary] / 9)
        late = np.count_nonzero(old[boundary:] > new[boundary:] / 9)
        ranges.append((after.start - int(early), after.start + int(late)))
    return ranges


def least_certain(parse: Segmentation, confidence: Floats) -> list[UncertainSpan]:
    """The stretches in which the most frames are expected to be wrong, worst first.

    Each lies inside one step.
    """
    doubts = []
    for label, start, end in parse.spans:
        for first, last in (true_runs(confidence[start:end] < _SURE) + start).tolist():
            doubts.append(((1 - confidence[first:last]).sum(), Segment(label, first, last)))
    doubts.sort(key=lambda doubt: -doubt[0])
    return [
        UncertainSpan(
            *span,
            round(float(confidence[span.start : span.end].mean()), 3),
            _alternative(parse, span),
        )
        for _, span in doubts[:_MOST_STRETCHES]
    ]


def expected_confusions(parse: Segmentation) -> dict[tuple[str, str], float]:
    """The number of frames that are expected to be one action, and were given another."""
    totals: dict[str, Floats] = {}
    for label, start, end in parse.spans:
        totals[label] = totals.get(label, 0) + parse.frame_probabilities[start:end].sum(axis=0)
    return {
        (actual, given): frames
        for given, row in totals.items()
        for actual, frames in zip(parse.actions, row.tolist(), strict=True)
        if frames >= 0.5
    }


def _alternative(parse: Segmentation, span: Segment) -> str | None:
    totals: Sequence[float] = parse.frame_probabilities[span.start : span.end].sum(axis=0).tolist()
    others = [pair for pair in zip(totals, parse.actions, strict=True) if pair[1] != span.label]
    total, action = max(others, default=(0.0, None))
    return action if total > 0 else None
