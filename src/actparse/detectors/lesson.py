"""The features and classes that classifiers learn from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.detectors import targets
from actparse.detectors.signals import Signals, learn_signals
from actparse.detectors.windows import Windows, describe, fresh_memory, learn_windows
from actparse.recording import Recording

PHASES = 3

_FOLDS = 5
_MOST_ROWS = 16_000


@dataclass(frozen=True, eq=False)
class Lesson:
    """Labelled recordings, and the frames of them that are learned from.

    There are two heads: one tells each action's phases apart, and the other tells which action
    starts, if any. `classes[i]` is (2, frames) for recording `i`, with -1 for unknown. `frames[i]`
    are its chosen frames. `wanted` is (2, chosen frames in all), with -1 where a head skips one.
    """

    values: Sequence[Floats]
    actions: tuple[str, ...]
    unit: int
    signals: Signals
    folds: Sequence[Ints]
    classes: Sequence[Ints]
    frames: Sequence[Ints]
    wanted: Ints

    @classmethod
    def of(cls, recordings: Sequence[Recording], actions: Sequence[str]) -> Lesson:
        """Choose the time scale, the signals, the folds and the frames."""
        labels = [recording.labels or () for recording in recordings]
        values = [recording.values for recording in recordings]
        unit = targets.time_unit(labels, recordings[0].rate)
        classes = [
            np.stack(
                [
                    targets.phase_classes(each, actions, PHASES),
                    targets.start_classes(each, actions, unit),
                ]
            )
            for each in labels
        ]
        joined, rng = np.concatenate(classes, axis=1), np.random.default_rng(0)
        # Frames less than half a unit apart are too much alike to be worth learning twice.
        most = min(max(2 * joined.shape[1] // unit, 2000), _MOST_ROWS)
        wanted = np.full_like(joined, -1)
        for head, known in enumerate(joined):
            chosen = targets.choose_frames(known, most, rng)
            wanted[head, chosen] = known[chosen]
        used = (wanted >= 0).any(axis=0)
        ends = np.cumsum([len(part) for part in values])
        return cls(
            values,
            tuple(actions),
            unit,
            learn_signals(values, recordings[0].channels, unit),
            targets.assign_folds(labels, _FOLDS),
            classes,
            [np.flatnonzero(part) for part in np.split(used, ends[:-1])],
            np.ascontiguousarray(wanted[:, used]),
        )

    @property
    def heads(self) -> tuple[slice, slice]:
        """Where each head's classes lie in a row of probabilities."""
        split = len(self.actions) * PHASES
        return slice(0, split), slice(split, split + len(self.actions) + 1)

    @property
    def row_folds(self) -> Ints:
        """The fold of each chosen frame."""
        return np.concatenate([fold[at] for fold, at in zip(self.folds, self.frames, strict=True)])

    @property
    def strided_classes(self) -> Ints:
        """The classes of one frame in every unit, over all recordings."""
        return np.concatenate([classes[:, :: self.unit] for classes in self.classes], axis=1)

    def features(self, table: Ints) -> tuple[Windows, Ints]:
        """The windows of `table`, scaled, and the features of the chosen frames."""
        windows = learn_windows(self.signals, table, self.values, self.unit)
        jobs = zip(self.values, self.frames, strict=True)
        parts = parallel.apply(partial(_features, self.signals, windows), jobs, stage="Features")
        return windows, np.concatenate(parts)


def _features(signals: Signals, windows: Windows, job: tuple[Floats, Ints]) -> Ints:
    values, frames = job
    codes = np.empty((len(frames), len(windows.gains)), np.int8)
    describe(
        signals, windows, fresh_memory(signals, windows, values.shape[1]), values, frames, codes
    )
    return codes
