"""The features and classes that classifiers learn from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.data.recording import Recording
from actparse.data.segments import UNKNOWN, Segment
from actparse.errors import DataError
from actparse.features.signals import Signals, learn_signals
from actparse.features.windows import Windows, describe, fresh_memory, learn_windows
from actparse.training import targets

PHASES = 3

_FOLDS = 5
_LEAST_CLIPS = 8
_MOST_ROWS = 16_000


@dataclass(frozen=True, eq=False)
class Lesson:
    """Labelled recordings, and the frames that are learned from.

    There are two heads: one tells each action's phases apart, and the other tells which action
    starts, if any. `classes[i]` is (2, frames) for recording `i`, with -1 for unknown. `sources`
    pairs values with the frames chosen from them, which are the rows of training. `known` holds
    those rows' classes, and `wanted` the same with -1 where a head skips a row.
    """

    values: Sequence[Floats]
    actions: tuple[str, ...]
    unit: int
    signals: Signals
    folds: Sequence[Ints]
    classes: Sequence[Ints]
    sources: Sequence[tuple[Floats, Ints]]
    row_folds: Ints
    known: Ints
    wanted: Ints

    @classmethod
    def of(cls, recordings: Sequence[Recording], actions: Sequence[str]) -> Lesson:
        """Choose the time scale, the signals, the folds and the frames."""
        labels = [recording.labels or () for recording in recordings]
        values = [recording.values for recording in recordings]
        unit, rng = targets.time_unit(labels, recordings[0].rate), np.random.default_rng(0)
        folds, count = targets.assign_folds(labels, _FOLDS), len(recordings)
        if sum(segment.end - segment.start for segment in _known(labels)) < 2:
            raise DataError("One labelled frame is too little to learn from. Label more.")
        classes = [targets.classes_of(each, actions, PHASES, unit) for each in labels]
        # Steps out of their order teach the classifiers not to guess a step from its neighbours.
        for number, each in enumerate(labels):
            order = targets.shuffle_some(each, 2 * unit, rng)
            # Clips begin anywhere, or a lone recording's first step would be known by its edge.
            for clip in np.array_split(order, min(max(_LEAST_CLIPS // count, 1), len(order))):
                values.append(values[number][clip])
                folds.append(folds[number][clip])
                classes.append(classes[number][:, clip])
        known = np.concatenate(classes, axis=1)
        # Frames less than half a unit apart are too much alike to be worth learning twice.
        most = min(max(2 * known.shape[1] // unit, 2000), _MOST_ROWS)
        wanted = np.full_like(known, -1)
        for head, kinds in enumerate(known):
            chosen = targets.choose_frames(kinds, most, rng)
            wanted[head, chosen] = kinds[chosen]
        used = (wanted >= 0).any(axis=0)
        frames = map(np.flatnonzero, np.split(used, np.cumsum(list(map(len, values)))[:-1]))
        return cls(
            values[:count],
            tuple(actions),
            unit,
            learn_signals(values[:count], recordings[0].channels, unit),
            folds[:count],
            classes[:count],
            list(zip(values, frames, strict=True)),
            np.concatenate(folds)[used],
            known[:, used],
            np.ascontiguousarray(wanted[:, used]),
        )

    @property
    def heads(self) -> tuple[slice, slice]:
        """Where each head's classes lie in a row of probabilities."""
        split = len(self.actions) * PHASES
        return slice(0, split), slice(split, split + len(self.actions) + 1)

    @property
    def strided_classes(self) -> Ints:
        """The classes of one frame in every unit, over all recordings."""
        return np.concatenate([classes[:, :: self.unit] for classes in self.classes], axis=1)

    def features(self, table: Ints) -> tuple[Windows, Ints]:
        """The windows of `table`, scaled, and the features of the chosen frames."""
        windows = learn_windows(self.signals, table, self.values, self.unit)
        extract = partial(_features, self.signals, windows)
        parts = parallel.apply(extract, self.sources, stage="Features")
        return windows, np.concatenate(parts)


def _known(labels: Sequence[Sequence[Segment]]) -> Iterator[Segment]:
    return (segment for each in labels for segment in each if segment.label != UNKNOWN)


def _features(signals: Signals, windows: Windows, job: tuple[Floats, Ints]) -> Ints:
    values, frames = job
    codes = np.empty((len(frames), len(windows.gains)), np.int8)
    describe(
        signals, windows, fresh_memory(signals, windows, values.shape[1]), values, frames, codes
    )
    return codes
