"""Finding the channels that belong together as points or vectors."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from actparse.arrays import Floats, Ints

# An axis letter as a word of its own, ending a name (`wristX`, `accx`), or a final digit.
_AXIS_PATTERNS = (
    re.compile(r"(?i)(?<![a-z])[xyz](?![a-z])"),
    re.compile(r"(?i)[xyz](?=[^a-z]*$)"),
    re.compile(r"(?<=[A-Za-z_])[0-3]$"),
)
_MOST_UNORDERED = 8
_SWAPPING_SHARE = 0.01


def find_vectors(channels: Sequence[str]) -> tuple[Ints, int]:
    """Channels of each vector as (vectors, 3), padded with -1, and how many have lettered axes.

    Those come first, and may be points. Numbered axes, such as `acc1`, `acc2`, follow.

    >>> find_vectors(["hand_x", "hand_y", "force", "acc1", "acc2", "acc3"])[0].tolist()
    [[0, 1, -1], [3, 4, 5]]
    """
    vectors: list[list[int]] = []
    free = dict(enumerate(channels))
    lettered = 0
    for pattern in _AXIS_PATTERNS:
        lettered = len(vectors)
        groups: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for channel, name in free.items():
            if found := pattern.search(name):
                stem = f"{name[: found.start()]}\0{name[found.end() :]}"
                groups[stem][found.group().lower()] = channel
        for axes in groups.values():
            if 2 <= len(axes) <= 3:
                members = [axes[axis] for axis in sorted(axes)]
                vectors.append([*members, -1][:3])
                for channel in members:
                    del free[channel]
    return np.array(vectors, np.int64).reshape(-1, 3), lettered


def are_unordered(points: Ints, signals: Sequence[Floats]) -> bool:
    """Whether a few points keep trading places, as the blobs of a hand tracker do."""
    if not 2 <= len(points) <= _MOST_UNORDERED or len(set(points[:, 2] < 0)) > 1:
        return False
    points = points[:, points[0] >= 0]
    swaps = seen = 0
    for values in signals:
        for pair in combinations(points, 2):
            both = values[:20_000, np.array(pair)]
            with np.errstate(invalid="ignore", over="ignore"):
                kept = np.square(both[1:] - both[:-1]).sum(axis=(1, 2))
                swapped = np.square(both[1:] - both[:-1, ::-1]).sum(axis=(1, 2))
            # Noise around one centre also looks like swapping now and then, but never so clearly.
            swaps += int((swapped * 50 < kept).sum())
            seen += int(np.isfinite(kept).sum())
    return swaps > _SWAPPING_SHARE * seen
