"""Which frames are held out together while a model is fitted."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from actparse.arrays import Floats, Ints
from actparse.data.folds import in_blocks, in_turns
from actparse.data.recording import Recording
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.features.scaling import robust_scaling
from actparse.training.targets import Labels

_DIGESTED_VALUES = 100_000
_SAMPLE_FRAMES = 1000


def canonical_order(recordings: Sequence[Recording]) -> list[int]:
    """An order that depends on content alone, and in which alike signals are neighbours.

    Those are often of one person, or one sitting.
    """
    order = sorted(range(len(recordings)), key=lambda place: _digest(recordings[place]))
    traits = np.array([_traits(recordings[place].values) for place in order])
    centres, gains = robust_scaling(traits)
    scaled = np.nan_to_num((traits - centres) * gains)
    leading = np.linalg.eigh(scaled @ scaled.T)[1][:, -1]
    return [order[place] for place in np.argsort(leading * np.sign(leading[0]), kind="stable")]


def _digest(recording: Recording) -> bytes:
    ends = np.array([segment.end for segment in recording.labels or ()])
    values = recording.values[:: 1 + recording.values.size // _DIGESTED_VALUES]
    return hashlib.sha256(ends.tobytes() + np.nan_to_num(values).tobytes()).digest()


def _traits(values: Floats) -> Floats:
    centres, gains = robust_scaling(values[:: 1 + len(values) // _SAMPLE_FRAMES])
    return np.append(centres, np.log(gains))


def assign_folds(
    labels: Sequence[Labels], count: int, groups: Sequence[Hashable] | None = None
) -> list[Ints]:
    """Each frame's fold, such that most actions can be learned without any one fold.

    Each of two or more `groups` stays in one fold. Without them, neighbouring recordings are held
    out together if possible, and too few recordings are cut into stretches of time.
    """
    lengths = [each[-1].end for each in labels]

    def whole(numbers: Ints) -> list[Ints]:
        return [np.full(n, fold, np.int8) for n, fold in zip(lengths, numbers, strict=True)]

    if (
        groups is not None
        and len(places := {g: n for n, g in enumerate(dict.fromkeys(groups))}) > 1
    ):
        return whole(in_turns(len(places), count)[[places[group] for group in groups]])
    plans: list[list[Ints]] = []
    if len(labels) >= 2:
        plans += [whole(in_blocks(len(labels), count)), whole(in_turns(len(labels), count))]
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
