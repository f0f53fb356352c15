"""The protocols of cross-validation: by group, by recording, or within one recording."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from actparse.data.folds import Fold, Groups, groups_in_order, hold_out, in_turns
from actparse.data.recording import Recording
from actparse.errors import DataError

DEFAULT_FOLDS = 5


def by_turns(count: int) -> list[Fold]:
    """Up to five folds of `count` recordings, assigned round-robin."""
    return hold_out(in_turns(count, DEFAULT_FOLDS))


def by_groups(names: Sequence[str], groups: Groups) -> list[Fold]:
    """Leave one group out. `groups` go by the recordings' names, or are in their order."""
    folds = hold_out(groups_in_order(names, groups))
    if len(folds) < 2:
        raise DataError("All recordings are in one group, and holding it out leaves none to learn.")
    return folds


def stretches(recording: Recording) -> list[Recording]:
    """Cut one recording into up to five of about equal length, between its steps."""
    labels = recording.labels or ()
    boundaries = [segment.start for segment in labels[1:]]
    if not boundaries:
        raise DataError(f"{recording.name} has a single step, so no part of it can be held out.")
    wanted = [len(recording) * k / DEFAULT_FOLDS for k in range(1, DEFAULT_FOLDS)]
    cuts = {min(boundaries, key=lambda boundary: abs(boundary - frame)) for frame in wanted}
    return [
        replace(recording.part(start, end), name=f"{recording.name}, part {number}")
        for number, (start, end) in enumerate(pairwise([0, *sorted(cuts), len(recording)]), 1)
    ]
