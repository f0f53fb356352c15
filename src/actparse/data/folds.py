"""Which recordings are held out together."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from actparse.arrays import Ints
from actparse.errors import DataError, listed

# Each recording's group, such as who performed it: by the recordings' names, or in their order.
Groups = Mapping[str, Hashable] | Sequence[Hashable]


class Fold(NamedTuple):
    """The positions of the items to learn from, and of those to test on."""

    train: list[int]
    test: list[int]


def in_turns(count: int, folds: int) -> Ints:
    """The fold of each of `count` items that are dealt like cards."""
    return np.arange(count) % folds


def in_blocks(count: int, folds: int) -> Ints:
    """The fold of each of `count` items that stay with their neighbours."""
    return np.arange(count) * min(folds, count) // count


def hold_out(groups: Sequence[Hashable] | Ints) -> list[Fold]:
    """One fold for each distinct value of `groups`, in order of first appearance."""
    return [
        Fold(
            [place for place, group in enumerate(groups) if group != held],
            [place for place, group in enumerate(groups) if group == held],
        )
        for held in dict.fromkeys(groups)
    ]


def groups_in_order(names: Sequence[str], groups: Groups) -> list[Hashable]:
    """The group of each of the recordings `names`."""
    if isinstance(groups, Mapping):
        if len(set(names)) < len(names):
            raise DataError("Some recordings share a name, so groups cannot go by name.")
        if absent := [name for name in names if name not in groups]:
            raise DataError(f"No group is given for {listed(absent)}. Add them to the groups.")
        return [groups[name] for name in names]
    if len(groups) != len(names):
        raise DataError(f"There are {len(names)} recordings, but groups for {len(groups)}.")
    return list(groups)
