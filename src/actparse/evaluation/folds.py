"""Which recordings are held out together."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from actparse.data.recording import Recording
from actparse.data.segments import Segment
from actparse.errors import DataError

Groups = Mapping[str, Hashable] | Sequence[Hashable]

DEFAULT_FOLDS = 5
_NAMES_SHOWN = 5


class Fold(NamedTuple):
    """The positions of the recordings to learn from, and of those to test on."""

    train: list[int]
    test: list[int]


def by_turns(count: int) -> list[Fold]:
    """Deal `count` recordings into up to five folds, like cards."""
    return _hold_out([place % DEFAULT_FOLDS for place in range(count)])


def by_groups(names: Sequence[str], groups: Groups) -> list[Fold]:
    """One fold for each group. `groups` go by the recordings' names, or are in their order."""
    if isinstance(groups, Mapping):
        if len(set(names)) < len(names):
            raise DataError("Some recordings share a name, so groups cannot go by name.")
        absent = [name for name in names if name not in groups]
        if absent:
            raise DataError(f"No group is given for {listed(absent)}. Add them to the groups.")
        groups = [groups[name] for name in names]
    if len(groups) != len(names):
        raise DataError(f"There are {len(names)} recordings, but groups for {len(groups)}.")
    if len(set(groups)) < 2:
        raise DataError("All recordings are in one group, and holding it out leaves none to learn.")
    return _hold_out(list(groups))


def stretches(recording: Recording) -> list[Recording]:
    """Cut one recording into up to five of about equal length, between its steps."""
    labels = recording.labels or ()
    boundaries = [segment.start for segment in labels[1:]]
    if not boundaries:
        raise DataError(f"{recording.name} has a single step, so no part of it can be held out.")
    wanted = [len(recording) * k / DEFAULT_FOLDS for k in range(1, DEFAULT_FOLDS)]
    cuts = {min(boundaries, key=lambda boundary: abs(boundary - frame)) for frame in wanted}
    return [
        replace(
            recording,
            values=recording.values[start:end],
            labels=[
                Segment(step.label, step.start - start, step.end - start)
                for step in labels
                if start <= step.start < end
            ],
            name=f"{recording.name}, part {number}",
            origin=recording.clock.seconds(start),
        )
        for number, (start, end) in enumerate(pairwise([0, *sorted(cuts), len(recording)]), 1)
    ]


def listed(names: Sequence[str]) -> str:
    """The first few of `names`, for a message."""
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _hold_out(groups: Sequence[Hashable]) -> list[Fold]:
    return [
        Fold(
            [place for place, group in enumerate(groups) if group != held],
            [place for place, group in enumerate(groups) if group == held],
        )
        for held in dict.fromkeys(groups)
    ]
