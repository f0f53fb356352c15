"""Which frames are held out together while a model is fitted."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from actparse.arrays import Ints
from actparse.data.folds import in_blocks, in_turns
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.training.targets import Labels


def assign_folds(labels: Sequence[Labels], count: int) -> list[Ints]:
    """Each frame's fold, such that most actions can be learned without any one fold.

    Neighbouring recordings are often of one person, so they are held out together if possible.
    Too few recordings are cut into stretches of time.
    """
    lengths = [each[-1].end for each in labels]
    plans: list[list[Ints]] = []
    if len(labels) >= 2:
        for numbers in (in_blocks(len(labels), count), in_turns(len(labels), count)):
            plans.append(
                [np.full(n, fold, np.int8) for n, fold in zip(lengths, numbers, strict=True)]
            )
    for pieces in (count, 4 * count):
        plans.append(
            [
                ((np.arange(length) * pieces // length + shift) % count).astype(np.int8)
                for shift, length in enumerate(lengths)
            ]
        )
    losses = [_unlearnable(labels, plan) + 0.1 * rank for rank, plan in enumerate(plans)]
    return plans[int(np.argmin(losses))]


def _unlearnable(labels: Sequence[Labels], folds: Sequence[Ints]) -> float:
    """The share of the steps' frames whose action lies in one fold alone."""
    homes: defaultdict[str, set[int]] = defaultdict(set)
    frames: defaultdict[str, int] = defaultdict(int)
    for each, fold in zip(labels, folds, strict=True):
        for label, start, end in each:
            if label not in (BACKGROUND, UNKNOWN):
                homes[label].update(np.flatnonzero(np.bincount(fold[start:end])).tolist())
                frames[label] += end - start
    return sum(frames[label] for label in homes if len(homes[label]) == 1) / sum(frames.values())
