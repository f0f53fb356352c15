"""Interval scores within a duration's reach, refiled from start x end to frame x length."""

from __future__ import annotations

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.evidence import ScoreSource, as_scores
from actparse.errors import EvidenceError


def interval_scores(evidence: ScoreSource, action: str, starts: Ints, ends: Ints) -> Floats:
    """The checked (starts, ends) block of an action's interval scores, with NaN as 0."""
    kind = f"intervals[{action!r}]"
    block = as_scores(evidence.intervals[action](starts, ends), kind)
    if block.shape != (len(starts), len(ends)):
        raise EvidenceError(
            f"{kind} returned shape {block.shape} for {len(starts)} starts and {len(ends)} ends. "
            "Return one row per start and one column per end."
        )
    return np.where(np.isnan(block), 0.0, block)


def fill_band(band: Floats, evidence: ScoreSource, action: str, begin: int, by_start: bool) -> None:
    """`band[i, d - 1]` gets the interval of d frames whose first or last frame is `begin + i`."""
    count, longest = band.shape
    # A rectangle of about half the reach wastes a third of its cells, in few calls.
    height = max(longest // 2, 64)
    for top in range(0, count, height):
        rows = min(height, count - top)
        frames = begin + top + np.arange(rows)
        padded = np.zeros((rows, rows + longest - 1))
        if by_start:
            ends = np.arange(frames[0] + 1, min(frames[-1] + longest, len(evidence)) + 1)
            padded[:, : len(ends)] = interval_scores(evidence, action, frames, ends)
        else:
            starts = np.arange(max(frames[0] + 1 - longest, 0), frames[-1] + 1)
            padded[:, -len(starts) :] = interval_scores(evidence, action, starts, frames + 1).T
        down, across = padded.strides
        sheared = np.lib.stride_tricks.as_strided(padded, (rows, longest), (down + across, across))
        band[top : top + rows] = sheared if by_start else sheared[:, ::-1]
