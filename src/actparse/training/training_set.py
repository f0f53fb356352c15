"""The frames and classes that classifiers learn from."""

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
from actparse.features.pipeline import FeaturePipeline
from actparse.features.signals import SignalTransform
from actparse.training import targets
from actparse.training.folds import assign_folds
from actparse.training.settings import Settings
from actparse.training.signals import learn_signals
from actparse.training.windows import learn_windows


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled recordings, and the frames that are learned from.

    There are two heads: one tells each action's phases apart, and the other tells which action
    starts, if any. `classes[i]` is (2, frames) for recording `i`, with -1 for unknown. `sources`
    pairs values with the frames chosen from them, which are the rows of training. `row_classes`
    holds those rows' classes, and `row_targets` the same with -1 where a head skips a row.
    """

    values: Sequence[Floats]
    actions: tuple[str, ...]
    unit: int
    signals: SignalTransform
    folds: Sequence[Ints]
    classes: Sequence[Ints]
    sources: Sequence[tuple[Floats, Ints]]
    row_folds: Ints
    row_classes: Ints
    row_targets: Ints
    settings: Settings

    @classmethod
    def of(
        cls, recordings: Sequence[Recording], actions: Sequence[str], settings: Settings
    ) -> TrainingSet:
        """Choose the time scale, the signals, the folds and the frames."""
        labels = [recording.labels or () for recording in recordings]
        values = [recording.values for recording in recordings]
        unit = targets.time_unit(labels, recordings[0].rate, settings.features)
        sampling, rng = settings.sampling, np.random.default_rng(0)
        folds, count = assign_folds(labels, sampling.folds), len(recordings)
        if sum(segment.end - segment.start for segment in _known(labels)) < 2:
            raise DataError("One labelled frame is too little to learn from. Label more.")
        classes = [targets.classes_of(each, actions, sampling.phases, unit) for each in labels]
        # Steps out of their order teach the classifiers not to guess a step from its neighbours.
        for number, each in enumerate(labels):
            order = targets.shuffle_some(each, 2 * unit, rng)
            for clip in np.array_split(
                order, min(max(sampling.least_clips // count, 1), len(order))
            ):
                values.append(values[number][clip])
                folds.append(folds[number][clip])
                classes.append(classes[number][:, clip])
        known = np.concatenate(classes, axis=1)
        most = sampling.rows_per_unit * known.shape[1] // unit
        most = min(max(most, sampling.least_rows), sampling.most_rows)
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
            learn_signals(values[:count], recordings[0].channels, unit, settings.features),
            folds[:count],
            classes[:count],
            list(zip(values, frames, strict=True)),
            np.concatenate(folds)[used],
            known[:, used],
            np.ascontiguousarray(wanted[:, used]),
            settings,
        )

    @property
    def heads(self) -> tuple[slice, slice]:
        """Where each head's classes lie in a row of probabilities."""
        split = len(self.actions) * self.settings.sampling.phases
        return slice(0, split), slice(split, split + len(self.actions) + 1)

    @property
    def fold_numbers(self) -> list[int]:
        """The folds that hold any frame."""
        return np.unique(np.concatenate(self.folds)).tolist()

    @property
    def strided_classes(self) -> Ints:
        """The classes of one frame in every unit, over all recordings."""
        return np.concatenate([classes[:, :: self.unit] for classes in self.classes], axis=1)

    def features(self, table: Ints) -> tuple[FeaturePipeline, Ints]:
        """The pipeline with the windows of `table`, and the features of the training rows."""
        windows = learn_windows(self.signals, table, self.values, self.unit)
        pipeline = FeaturePipeline(self.signals, windows, self.unit, self.values[0].shape[1])
        parts = parallel.apply(partial(_features, pipeline), self.sources, stage="Features")
        return pipeline, np.concatenate(parts)


def _known(labels: Sequence[Sequence[Segment]]) -> Iterator[Segment]:
    return (segment for each in labels for segment in each if segment.label != UNKNOWN)


def _features(pipeline: FeaturePipeline, source: tuple[Floats, Ints]) -> Ints:
    return pipeline.at(*source)
