"""Where a proposal should be looked at, and what else each stretch may be."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from actparse.data.runs import true_runs
from actparse.data.segments import UNKNOWN, Segment
from actparse.review.proposals import Proposal

_SURE = 0.9
# Every boundary is a little unsure. A doubt is expected to cost this share of a usual step.
_LEAST_LOSS = 0.1
_ALTERNATIVES = 3
_LEAST_CHANCE = 0.02


class DoubtfulStretch(NamedTuple):
    """Proposed frames of one step, with other labels and their probabilities, likeliest first."""

    label: str
    start: int
    end: int
    confidence: float
    alternatives: list[tuple[str, float]]


def doubtful_stretches(proposal: Proposal) -> list[DoubtfulStretch]:
    """In order of time. A step that is unknown, or that the signal does not show, is one whole."""
    if proposal.chances is None or proposal.observed is None:
        return []
    least = _LEAST_LOSS * np.median([end - start for _, start, end in proposal.steps])
    columns = {label: column for column, label in enumerate(proposal.labels)}
    found = []
    for label, start, end in proposal.steps:
        loss = 1 - proposal.chances[start:end, columns.get(label, -1)]
        if label == UNKNOWN or not proposal.observed[start:end].any():
            loss = np.ones(end - start, np.float32)
        runs = true_runs((loss > 1 - _SURE) & ~proposal.fixed[start:end]).tolist()
        found += [
            _described(proposal, Segment(label, start + first, start + last))
            for first, last in runs
            if loss[first:last].sum() >= least
        ]
    return found


def _described(proposal: Proposal, stretch: Segment) -> DoubtfulStretch:
    assert proposal.chances is not None and proposal.confidence is not None
    frames = slice(stretch.start, stretch.end)
    means = proposal.chances[frames].mean(axis=0)
    others = [
        (proposal.labels[column], round(float(means[column]), 3))
        for column in np.argsort(-means)
        if proposal.labels[column] not in (stretch.label, UNKNOWN)
        and means[column] >= _LEAST_CHANCE
    ]
    confidence = round(float(proposal.confidence[frames].mean()), 3)
    return DoubtfulStretch(*stretch, confidence, others[:_ALTERNATIVES])
