"""The frames and classes that classifiers learn from."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from actparse import parallel
from actparse.arrays import Floats, Ints
from actparse.caching import cached_property
from actparse.data.recording import Recording
from actparse.data.runs import equal_runs, true_runs
from actparse.data.segments import BACKGROUND, UNKNOWN
from actparse.errors import DataError
from actparse.features.pipeline import FeaturePipeline
from actparse.features.signals import SignalTransform
from actparse.training import targets
from actparse.training.augmentation import (
    ChannelStatistics,
    at_another_pace,
    disturbed,
    drop_out,
    reordered_clips,
    slow_steps,
)
from actparse.training.settings import Settings
from actparse.training.signals import learn_signals
from actparse.training.splicing import Splice
from actparse.training.windows import learn_windows


class Clip(NamedTuple):
    """A stretch of signal, with each frame's fold and its (2, frames) classes, -1 for unknown."""

    values: Floats
    folds: Ints
    classes: Ints


class TrainingRows(NamedTuple):
    """The frames chosen from each clip, and by row their folds and (2, rows) classes.

    `targets` are the classes, with -1 where a head skips a row.
    """

    frames: Sequence[Ints]
    folds: Ints
    classes: Ints
    targets: Ints


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled recordings, each frame's fold, and changed copies that stay in those folds.

    There are two heads: one tells each action's phases apart, and the other tells which action
    starts, if any.
    """

    recordings: Sequence[Recording]
    folds: Sequence[Ints]
    actions: tuple[str, ...]
    settings: Settings

    def __post_init__(self) -> None:
        segments = (segment for labels in self.labels for segment in labels)
        if sum(end - start for label, start, end in segments if label != UNKNOWN) < 2:
            raise DataError("One labelled frame is too little to learn from. Label more.")

    @property
    def values(self) -> list[Floats]:
        """Each recording's (frames, channels)."""
        return [recording.values for recording in self.recordings]

    @property
    def labels(self) -> list[targets.Labels]:
        """The segments that cover each recording."""
        return [recording.labels or () for recording in self.recordings]

    @cached_property
    def unit(self) -> int:
        """The finest time scale, in frames."""
        return targets.time_unit(self.labels, self.recordings[0].rate, self.settings.features)

    @cached_property
    def signals(self) -> SignalTransform:
        """What the channels are turned into."""
        channels = self.recordings[0].channels
        return learn_signals(self.values, channels, self.unit, self.settings.features)

    @cached_property
    def channels(self) -> ChannelStatistics:
        """The scale on which copies are changed."""
        return ChannelStatistics.of(self.values, self.signals.vectors[: self.signals.points])

    @cached_property
    def fold_numbers(self) -> list[int]:
        """The folds that hold any frame."""
        return np.unique(np.concatenate(self.folds)).tolist()

    @cached_property
    def parts(self) -> list[tuple[int, int, int, int]]:
        """Each stretch that is held out as one: its recording, fold, first frame and end."""
        return [
            (number, int(folds[begin]), begin, end)
            for number, folds in enumerate(self.folds)
            for begin, end in equal_runs(folds).tolist()
        ]

    @property
    def holds_out_recordings(self) -> bool:
        """Whether the folds are of whole recordings, and not of stretches of time."""
        return len(self.parts) == len(self.recordings) > 1

    @property
    def has_few_examples(self) -> bool:
        """Whether a usual action has too few for a fold to show what the whole knows."""
        counts = Counter(step.label for labels in self.labels for step in labels)
        examples = [counts[action] for action in self.actions if action != BACKGROUND]
        return bool(np.median(examples) < self.settings.calibration.few_examples)

    def without(self, fold: int) -> list[Recording]:
        """Each stretch of the recordings that lies outside `fold`."""
        return [
            recording.part(begin, end)
            for recording, folds in zip(self.recordings, self.folds, strict=True)
            for begin, end in true_runs(folds != fold).tolist()
        ]

    @property
    def heads(self) -> tuple[slice, slice]:
        """Where each head's classes lie in a row of probabilities."""
        split = len(self.actions) * self.settings.sampling.phases
        return slice(0, split), slice(split, split + len(self.actions) + 1)

    @cached_property
    def clips(self) -> list[Clip]:
        """The recordings as they are, and then their changed copies."""
        sources = zip(self.values, self.folds, map(self._classes, self.labels), strict=True)
        return [*(Clip(*source) for source in sources), *self._copies(np.random.default_rng(0))]

    @cached_property
    def rows(self) -> TrainingRows:
        """The frames of `clips` that are learned from."""
        sampling, rng = self.settings.sampling, np.random.default_rng(1)
        classes = np.concatenate([clip.classes for clip in self.clips], axis=1)
        most = sampling.rows_per_unit * classes.shape[1] // self.unit
        most = min(max(most, sampling.least_rows), sampling.most_rows)
        wanted = np.full_like(classes, -1)
        for head, kinds in enumerate(classes):
            chosen = targets.choose_frames(kinds, most, rng)
            wanted[head, chosen] = kinds[chosen]
        used = (wanted >= 0).any(axis=0)
        ends = np.cumsum([len(clip.values) for clip in self.clips])
        return TrainingRows(
            [np.flatnonzero(part) for part in np.split(used, ends[:-1])],
            np.concatenate([clip.folds for clip in self.clips])[used],
            classes[:, used],
            np.ascontiguousarray(wanted[:, used]),
        )

    def pipeline(self, table: Ints) -> FeaturePipeline:
        """The signals, and the windows of `table` scaled for these recordings."""
        windows = learn_windows(self.signals, table, self.values, self.unit)
        return FeaturePipeline(self.signals, windows, self.unit, self.values[0].shape[1])

    def features(self, pipeline: FeaturePipeline) -> Ints:
        """The features of the training rows."""
        jobs = zip((clip.values for clip in self.clips), self.rows.frames, strict=True)
        return np.concatenate(parallel.apply(partial(_features, pipeline), jobs, stage="Features"))

    def _classes(self, labels: targets.Labels) -> Ints:
        return targets.classes_of(labels, self.actions, self.settings.sampling.phases, self.unit)

    def _copies(self, rng: np.random.Generator) -> Iterator[Clip]:
        settings, unit = self.settings.augmentation, self.unit
        frames, width = sum(map(len, self.recordings)), self.values[0].shape[1]
        copies = min(
            max(settings.copies, settings.least_units * unit / frames), settings.most_copies
        )
        copies = min(copies, settings.most_values / (frames * width))
        for values, folds, labels in zip(self.values, self.folds, self.labels, strict=True):
            for _ in range(math.ceil(copies)):
                shuffled = rng.random() < settings.shuffled_share
                for splice in reordered_clips(labels, unit, rng, settings, shuffled=shuffled):
                    if rng.random() < copies / math.ceil(copies):
                        yield self._changed(values, folds, splice, rng)

    def _changed(
        self, values: Floats, folds: Ints, splice: Splice, rng: np.random.Generator
    ) -> Clip:
        settings = self.settings.augmentation
        frames, labels = at_another_pace(splice, rng, settings)
        # A clip begins anywhere, or the start of a step would be known by the edge of the signal.
        kept = slow_steps(labels, rng, settings)[rng.integers(labels[0].end) :]
        changed = disturbed(values[frames[kept]], self.channels, rng, settings)
        drop_out(changed, self.signals.vectors, self.unit, rng, settings)
        return Clip(changed, folds[frames[kept]], self._classes(labels)[:, kept])


def _features(pipeline: FeaturePipeline, job: tuple[Floats, Ints]) -> Ints:
    return pipeline.at(*job)
